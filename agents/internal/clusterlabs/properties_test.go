package clusterlabs

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/nodefence/nodefence/agents/internal/power"
)

func TestEveryParameterInTheMetadataIsDescribed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfNDistinct(rapid.StringMatching(`p[a-z0-9]{0,8}x`), 0, 20, rapid.ID).Draw(t, "names")
		var more strings.Builder
		for _, name := range names {
			kind := rapid.SampledFrom([]string{"string", "boolean", "integer", "second", "select"}).Draw(t, "type")
			fmt.Fprintf(&more, "%s<parameter name=%q><content type=%q/></parameter>", rapid.StringMatching(`[ \t\r\n]*`).Draw(t, "space"), name, kind)
		}
		d, err := describe("fence_x", []byte(strings.Replace(sample, "</parameters>", more.String()+"</parameters>", 1)))
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range names {
			if _, ok := d.spec.Param(name); !ok {
				t.Errorf("%s is missing", name)
			}
		}
	})
}

func TestOtherLinesOfOutputNeverChangeTheState(t *testing.T) {
	noise := rapid.SliceOfN(rapid.StringMatching(`(WARNING|DEBUG|echo): [ -~]{0,40}(Status: (ON|OFF))?`), 0, 5)
	rapid.Check(t, func(t *rapid.T) {
		status := rapid.SampledFrom([]string{"Status: ON", "Status: OFF", ""}).Draw(t, "status")
		code := rapid.IntRange(-1, 3).Draw(t, "code")
		lines := slices.Concat(noise.Draw(t, "before"), []string{status}, noise.Draw(t, "after"), []string{""})
		state, known := output{stdout: strings.Join(lines, rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "end")), code: code}.state()
		off, on := status == "Status: OFF" && code == exitOff, status == "Status: ON" && code == 0
		if known != (off || on) || known && (state == power.Off) != off {
			t.Errorf("the state is %v, known: %t", state, known)
		}
	})
}
