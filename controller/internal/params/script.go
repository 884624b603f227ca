package params

import (
	"fmt"
	"strings"

	"github.com/nodefence/nodefence/controller/internal/properties"
	"github.com/nodefence/nodefence/internal/agentparams"
	"github.com/nodefence/nodefence/internal/text"
	"github.com/nodefence/nodefence/sdk"
)

// paramsOf adds the method's script, if the agent runs one. For any other that data key means nothing.
func (r *resolver) paramsOf(m *Method) []properties.Entry {
	if _, takes := r.spec.Param(agentparams.ScriptText); !takes || m.Script == "" || r.spec.Name != agentparams.ScriptAgent {
		return m.Params
	}
	return append([]properties.Entry{{Key: agentparams.ScriptText, Value: m.Script}}, m.Params...)
}

// isScript reports whether a value is a program's text, in which nothing is a key or a placeholder of ours.
func (r *resolver) isScript(p sdk.Param) bool {
	return r.spec.Name == agentparams.ScriptAgent && p.Name == agentparams.ScriptText
}

func summarize(script string) string {
	return fmt.Sprintf("(%s)", text.Count(strings.Count(strings.TrimSpace(script), "\n")+1, "line"))
}

// misplaced says why a layer may not say what runs, or returns "".
func (r *resolver) misplaced(p sdk.Param, layer Layer) string {
	switch {
	case !agentparams.IsCode(r.spec.Name, p.Name):
	case layer == FromCEL:
		return "what runs cannot be computed, or a node or a request could choose it: write it in the method's ConfigMap"
	case layer == FromSecret && p.Name == agentparams.ScriptImage:
		return "the controller chooses the image, and reads no Secret: write it in the method's ConfigMap"
	}
	return ""
}
