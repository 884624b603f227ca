package redfish

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/nodefence/nodefence/sdk"
)

// BenchmarkReply reads a system whose vendor section makes it about 10 KiB, as a real one is, and ten times that.
func BenchmarkReply(b *testing.B) {
	for _, scale := range []int{1, 10} {
		b.Run(fmt.Sprint(scale, "x"), func(b *testing.B) {
			// One document answers for the root, the collection and the system.
			reply := `{"Systems":{"@odata.id":"/s"},"Members":[{"@odata.id":"/s/1"}],"PowerState":"Off","Oem":[` +
				strings.Repeat(`{"Name":"DIMM.Socket.A1","Status":{"Health":"OK"}},`, 200*scale) + `{}]}`
			bmc := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, reply) }))
			defer bmc.Close()
			a := New()
			params, err := a.Describe().Bind(map[string]string{"address": bmc.URL, "username": "u", "password": "p", "insecure": "true", "verify_identity": "false"})
			if err != nil {
				b.Fatal(err)
			}
			b.ReportAllocs()
			for b.Loop() {
				if result, err := a.Check(b.Context(), sdk.Request{Params: params}); err != nil || result.Observed != sdk.Stopped {
					b.Fatal(result, err)
				}
			}
		})
	}
}
