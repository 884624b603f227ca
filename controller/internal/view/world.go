package view

import (
	"hash/fnv"
	"strconv"

	"github.com/nodefence/nodefence/controller/internal/config"
	"github.com/nodefence/nodefence/controller/internal/expr"
	"github.com/nodefence/nodefence/controller/internal/facts"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

// world answers the core's questions.
type world struct {
	*expr.Evaluator
	*config.Compiler
	view    *View
	answers *answers
}

func (w world) Revision(source api.ParamSource) string {
	h := fnv.New64a()
	for _, name := range source.ConfigMaps {
		if cm := w.view.configs.ConfigMap(name); cm != nil {
			// A version, not the data: a password typed into a ConfigMap must not be guessable from a NodeFence.
			_, _ = h.Write([]byte(name + "=" + cm.ResourceVersion + ";"))
		}
	}
	name, template := w.view.PodTemplate(source)
	if _, _ = h.Write([]byte(name)); template != nil {
		_, _ = h.Write([]byte(template.ResourceVersion))
	}
	return strconv.FormatUint(h.Sum64(), 36)
}

// answers holds a node's plans and the values of its conditions while a fence is at work, because that asks the same of
// the same facts many times a second. It needs no lock, as a node is never decided twice at once.
type answers struct {
	basis
	compiled config.Compiled
	known    map[question]bool
}

// basis is what the answers were worked out from.
type basis struct {
	compiler      *config.Compiler
	node          *facts.Node
	configChanges uint64
}

type question struct {
	source string
	lease  facts.Lease
	keeper facts.Keeper
}

func (w world) Bool(source string, v facts.Vars) (bool, error) {
	if v.Node != w.answers.node || v.Steps != nil || len(v.Events)+len(v.Pods) > 0 {
		return w.Evaluator.Bool(source, v)
	}
	q := question{source, v.Lease, v.Keeper}
	if holds, ok := w.answers.known[q]; ok {
		return holds, nil
	}
	holds, err := w.Evaluator.Bool(source, v)
	if err != nil {
		return false, err
	}
	if w.answers.known == nil {
		w.answers.known = map[question]bool{}
	}
	w.answers.known[q] = holds
	return holds, nil
}
