package catalog

import (
	_ "embed"

	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/sdk"
)

// ToSpec reads a FenceAgent's description.
func ToSpec(d api.AgentDescription) sdk.Spec {
	spec := sdk.Spec{Name: d.Name, Summary: d.Summary, DefaultAction: d.DefaultAction}
	for _, p := range d.Params {
		spec.Params = append(spec.Params, sdk.Param{
			Name: p.Name, Help: p.Help, Type: sdk.Type(p.Type), Default: p.Default,
			Required: p.Required, Secret: p.Secret, Aliases: p.Aliases, Choices: p.Choices,
		})
	}
	for _, a := range d.Actions {
		spec.Actions = append(spec.Actions, sdk.Action{
			Name: a.Name, Help: a.Help, Effect: sdk.Effect(a.Effect), Proves: a.Proves,
			Undo: a.Undo, ProvedBy: a.ProvedBy, Timeout: a.Timeout.Or(0),
		})
	}
	return spec
}

// ToDescription writes a description for a FenceAgent.
func ToDescription(spec sdk.Spec) api.AgentDescription {
	d := api.AgentDescription{Name: spec.Name, Summary: spec.Summary, DefaultAction: spec.DefaultAction}
	for _, p := range spec.Params {
		d.Params = append(d.Params, api.AgentParam{
			Name: p.Name, Help: p.Help, Type: string(p.Type), Default: p.Default,
			Required: p.Required, Secret: p.Secret, Aliases: p.Aliases, Choices: p.Choices,
		})
	}
	for _, a := range spec.Actions {
		d.Actions = append(d.Actions, api.AgentAction{
			Name: a.Name, Help: a.Help, Effect: api.Effect(a.Effect), Proves: a.Proves,
			Undo: a.Undo, ProvedBy: a.ProvedBy, Timeout: api.NewDuration(a.Timeout),
		})
	}
	return d
}
