package version

import (
	"runtime/debug"
	"testing"
)

func TestTheLinkedVersionWinsOverTheModulesAndThenDev(t *testing.T) {
	for _, c := range []struct{ linked, module, want string }{
		{"v1.2.3", "v0.1.0", "v1.2.3"},
		{"", "v0.1.0", "v0.1.0"},
		{"", "(devel)", "dev"},
		{"", "", "dev"},
	} {
		if got := choose(c.linked, &debug.BuildInfo{Main: debug.Module{Version: c.module}}); got != c.want {
			t.Errorf("linked %q, module %q: got %q, want %q", c.linked, c.module, got, c.want)
		}
	}
}
