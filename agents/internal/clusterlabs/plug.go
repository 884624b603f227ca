package clusterlabs

import (
	"fmt"
	"strings"

	"github.com/nodefence/nodefence/agents/internal/power"
	"github.com/nodefence/nodefence/sdk"
)

// A plug is what one fence has done to one machine or outlet. It is kept in an output, for the fence's other Jobs.
type plug struct {
	output string
	// switchedOff says that this fence took it from on to off, and that it has not been on since.
	switchedOff bool
	// changes tells the newer of two records.
	changes int
}

const plugFormat = "switched off: %t (change %d)"

// plugOf returns the newer of this process's record and the fence's.
func (b *bridge) plugOf(req sdk.Request) *plug {
	identity := []string{b.spec.Name, req.Fence, req.Node.UID}
	for _, param := range b.spec.Params {
		// A timeout or the log's level may be changed in mid-fence.
		if !param.Secret && param.Type != sdk.Duration && param.Name != trustParam && !strings.HasPrefix(param.Name, "verbose") {
			identity = append(identity, req.Params.String(param.Name))
		}
	}
	kept := plug{output: power.OutputName("plug", identity...)}
	_, _ = fmt.Sscanf(req.Outputs[kept.output], plugFormat, &kept.switchedOff, &kept.changes) // none means no change
	if kept.output != b.plug.output || kept.changes > b.plug.changes {
		b.plug = kept
	}
	return &b.plug
}

func (p *plug) set(switchedOff bool) {
	if p.switchedOff != switchedOff {
		p.switchedOff = switchedOff
		p.changes++
	}
}

func (p *plug) outputs() map[string]string {
	if p.changes == 0 {
		return nil
	}
	return map[string]string{p.output: fmt.Sprintf(plugFormat, p.switchedOff, p.changes)}
}
