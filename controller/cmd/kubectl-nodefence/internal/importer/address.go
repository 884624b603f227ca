package importer

import (
	"cmp"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/nodefence/nodefence/internal/text"
)

// addressParams are the names under which agents take their device's address.
var addressParams = []string{"address", "ip", "server", "url", "host"}

func (d *device) url() *url.URL {
	var address string
	for _, name := range addressParams {
		address = cmp.Or(address, d.get(name))
	}
	if asIP, _ := text.ParseBool(d.get("port_as_ip")); asIP {
		address = cmp.Or(d.get("plug"), address)
	}
	return parseAddress(address)
}

// parseAddress reads a URL, or a host with or without a port. It returns an empty URL for anything else.
func parseAddress(address string) *url.URL {
	if ip, err := netip.ParseAddr(address); err == nil && ip.Is6() {
		address = "[" + url.PathEscape(address) + "]"
	}
	if !strings.Contains(address, "://") {
		address = "//" + address
	}
	if u, err := url.Parse(address); err == nil {
		return u
	}
	return &url.URL{}
}

// address gives one spelling to a host and its port. A BMC is the same one on any protocol's own port.
func (d *device) address() string {
	u := d.url()
	host := nodeName(u.Hostname())
	if ip, err := netip.ParseAddr(host); err == nil {
		host = ip.String()
	}
	if port := cmp.Or(u.Port(), d.get("ipport")); host != "" && !slices.Contains([]string{"", "22", "23", "80", "161", "443", "623"}, port) {
		return net.JoinHostPort(host, port)
	}
	return host
}

func (d *device) shownAddress() string {
	if address := d.address(); address != "" {
		return " (" + address + ")"
	}
	return ""
}

const ipmiAgent = "fence_ipmilan"

// speaksIPMI knows that Metal3's libvirt is IPMI to a virtual BMC.
func speaksIPMI(scheme string) bool { return scheme == "ipmi" || scheme == "libvirt" }
