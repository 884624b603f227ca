package config_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodefence/nodefence/controller/internal/config"
	"github.com/nodefence/nodefence/controller/internal/params"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

// withScript adds a script to every node's method, whose text would be a mistake in any other value.
type withScript struct{ objects }

func (o withScript) ConfigMap(name string) *corev1.ConfigMap {
	cm := o.objects.ConfigMap(name)
	if cm != nil && cm.Data[params.MethodDataKey] != "" {
		cm.Data["script"] = "#!/bin/sh\nx=1 address=2 # {{node_name}}\n"
	}
	return cm
}

func TestAScriptsImageIsTheStrongestOne(t *testing.T) {
	for method, want := range map[string]api.Value{"plug=1": "weak", "image=strong:v1": "strong:v1", "image=": ""} {
		o := stepsOf("{name: s, agent: script, method: s, params: {Image: weak}}")
		o["fence-method-s"] = method
		compiled := config.New(withScript{o}, cel).ForNode(n1)
		if len(compiled.Problems) > 0 {
			t.Fatalf("%s: %v", method, compiled.Problems)
		}
		if got := compiled.Plans[0].Steps[0].Source.Params; got["image"] != want || got["Image"] != "" {
			t.Errorf("%s: got %q, want the image %q", method, got, want)
		}
	}
}

func TestAnotherAgentIgnoresAScript(t *testing.T) {
	o := stepsOf("{name: s, agent: redfish, method: s}")
	o["fence-method-s"] = "address=bmc"
	if problems := config.New(withScript{o}, cel).ForNode(n1).Problems; len(problems) > 0 {
		t.Error(problems)
	}
}

func TestWhatAScriptRunsIsNeverComputed(t *testing.T) {
	for _, name := range []string{"script", "program", "image"} {
		says(t, stepsOf("{name: s, agent: script, paramsFrom: {"+name+": fence.inputs.x}}").compile().Problems, "what runs cannot be computed")
	}
	says(t, stepsOf("{name: s, agent: script}").compile().Problems, "data key script")
	says(t, stepsOf("{name: s, agent: script, params: {program: /p, image: a b}}").compile().Problems, "an image's name")
}
