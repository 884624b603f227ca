// Package builtin lists the agents that ship with nodefence. After a change, run `go run ./agents/internal/generate`.
package builtin

import (
	"github.com/nodefence/nodefence/agents/internal/ccmode"
	"github.com/nodefence/nodefence/agents/internal/cluster"
	"github.com/nodefence/nodefence/agents/internal/cordon"
	"github.com/nodefence/nodefence/agents/internal/endpoint"
	"github.com/nodefence/nodefence/agents/internal/libvirt"
	"github.com/nodefence/nodefence/agents/internal/manual"
	"github.com/nodefence/nodefence/agents/internal/metal3"
	"github.com/nodefence/nodefence/agents/internal/outofservice"
	"github.com/nodefence/nodefence/agents/internal/podrecycle"
	"github.com/nodefence/nodefence/agents/internal/proxmox"
	"github.com/nodefence/nodefence/agents/internal/redfish"
	"github.com/nodefence/nodefence/agents/internal/script"
	"github.com/nodefence/nodefence/agents/internal/vsphere"
	"github.com/nodefence/nodefence/agents/internal/vspheretaint"
	"github.com/nodefence/nodefence/agents/internal/watchdog"
	"github.com/nodefence/nodefence/agents/internal/workloadready"
	"github.com/nodefence/nodefence/sdk"
	"github.com/nodefence/nodefence/sdk/kube"
)

var client = cluster.New(kube.Config)

// Agents returns a new one of each. None connects to anything until it is called.
func Agents() []sdk.Agent {
	return []sdk.Agent{
		ccmode.New(client),
		cordon.New(client),
		libvirt.New(),
		manual.New(),
		metal3.New(kube.Config),
		outofservice.New(client),
		podrecycle.New(client),
		endpoint.ReportingCertificates(proxmox.New()),
		endpoint.ReportingCertificates(redfish.New()),
		script.New(),
		endpoint.ReportingCertificates(vsphere.New()),
		endpoint.ReportingCertificates(vspheretaint.New(client)),
		watchdog.New(client),
		workloadready.New(client),
	}
}
