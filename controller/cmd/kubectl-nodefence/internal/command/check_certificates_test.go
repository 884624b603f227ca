package command

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/console"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

func TestCertificatesAreRecordedInTheOrderOfTheirNodes(t *testing.T) {
	methodName := regexp.MustCompile(`name: fence-method-(\S+)`)
	for name, c := range map[string]struct{ refused, want []string }{
		"numbers count as numbers":   {[]string{"bmc-n10", "bmc-n2", "bmc-n1"}, []string{"bmc-n1", "bmc-n2", "bmc-n10"}},
		"a node's steps keep theirs": {[]string{"pdu-n2", "bmc-n2", "bmc-n1"}, []string{"bmc-n1", "pdu-n2", "bmc-n2"}},
		"a method is written once":   {[]string{"bmc-n1", "bmc-n1"}, []string{"bmc-n1"}},
	} {
		r := &checkRound{
			checkOptions: &checkOptions{certificates: filepath.Join(t.TempDir(), "certificates.yaml")},
			s:            cluster3(t, "", "", 0), live: console.NewLive(io.Discard),
		}
		for _, method := range c.refused {
			_, node, _ := strings.Cut(method, "-")
			step := api.PlannedStep{Agent: "redfish", Source: api.ParamSource{ConfigMaps: []string{"fence-method-" + method}}}
			r.untrusted = append(r.untrusted, certificate{node: node, thumbprint: "AB", step: step})
		}
		if err := r.saveCertificates(); err != nil {
			t.Fatal(err)
		}
		file, err := os.ReadFile(r.certificates)
		var got []string
		for _, match := range methodName.FindAllStringSubmatch(string(file), -1) {
			got = append(got, match[1])
		}
		if err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q and %v, want %q", name, got, err, c.want)
		}
	}
}
