package agentparams

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/nodefence/nodefence/sdk"
)

// ProxmoxServers reads the hosts of a Proxmox cluster. One that is no URL has the port 8006 unless it names another.
func ProxmoxServers(params sdk.Params) (servers []*url.URL, err error) {
	for _, entry := range params.List("servers") {
		u, err := parseAddress(params, "servers", entry)
		if err != nil {
			return nil, err
		}
		if u.Port() == "" && !strings.Contains(entry, "://") {
			u.Host += ":8006"
		}
		servers = append(servers, &url.URL{Scheme: u.Scheme, Host: u.Host})
	}
	if servers == nil {
		return nil, invalid("servers", "write at least one host")
	}
	return servers, nil
}

var proxmoxTokenID = regexp.MustCompile(`^[^\s:/!=]+@[\w.-]+![\w.-]+$`)

// ProxmoxTokenID reads the name of an API token. It never quotes the value, which may hold the secret too.
func ProxmoxTokenID(params sdk.Params) (string, error) {
	id := strings.TrimSpace(params.String("token_id"))
	if !proxmoxTokenID.MatchString(id) {
		return "", invalid("token_id", "write USER@REALM!NAME, such as fencer@pve!nodefence, and put the secret in token_secret")
	}
	return id, nil
}

// A LibvirtHost is what a libvirt URI says.
type LibvirtHost struct {
	// Address is host:port.
	Address string
	// Driver is the URI as the host itself would write it, such as qemu:///system.
	Driver string
	// User and Sockets are set for SSH, and not for TLS. The first socket that answers is the daemon's.
	User    string
	Sockets []string
}

// LibvirtHosts reads a list of libvirt URIs. It never quotes one, which may hold a password.
func LibvirtHosts(params sdk.Params) (hosts []LibvirtHost, err error) {
	for i, entry := range params.List("hosts") {
		host, fix := libvirtHost(entry)
		needs := "certificate"
		if host.User != "" {
			needs = "known_hosts"
		}
		switch {
		case fix != "":
			return nil, invalid("hosts", "in URI %d, %s", i+1, fix)
		case !params.Has(needs):
			return nil, sdk.Fatal(Refusal{Param: "hosts", Unless: needs, Reason: libvirtNeeds[needs]})
		case slices.ContainsFunc(hosts, func(h LibvirtHost) bool { return h.Address == host.Address && h.Driver == host.Driver }):
			return nil, invalid("hosts", "URI %d repeats an earlier one: list each host once", i+1)
		}
		hosts = append(hosts, host)
	}
	if hosts == nil {
		return nil, invalid("hosts", "write at least one URI")
	}
	return hosts, nil
}

var libvirtNeeds = map[string]string{
	"certificate": "uses TLS, so set certificate to the client's certificate",
	"known_hosts": "uses SSH, so set known_hosts to the hosts' keys, as ssh-keyscan prints them",
}

// libvirtHost returns the host, or else how to mend the URI.
func libvirtHost(uri string) (host LibvirtHost, fix string) {
	u, err := url.Parse(uri)
	if err != nil || u.Scheme == "" || !validHost(u) || len(u.Path) < 2 || strings.Contains(u.Path, "://") {
		return host, "write qemu+ssh://USER@HOST/system or qemu+tls://HOST/system, with commas between several"
	}
	driver, transport, _ := strings.Cut(u.Scheme, "+")
	host.Driver = driver + "://" + strings.TrimSuffix(u.Path, "/")
	query, port := u.Query(), "16514"
	switch _, hasPassword := u.User.Password(); {
	case hasPassword:
		return host, "take the password out, and set key"
	case transport == "ssh" && u.User.Username() == "":
		return host, "name the user, as in qemu+ssh://USER@HOST/system"
	case transport == "ssh":
		host.User, port = u.User.Username(), "22"
		// A host runs either libvirtd, or a daemon for each driver.
		host.Sockets = []string{"/run/libvirt/libvirt-sock", "/run/libvirt/virt" + driver + "d-sock"}
		if query.Get("socket") != "" {
			host.Sockets = []string{query.Get("socket")}
		}
		query.Del("socket")
	case transport != "tls" && transport != "":
		return host, "use +ssh or +tls"
	}
	if len(query) > 0 {
		return host, "take out every option but SSH's socket, and set key, known_hosts, certificate or ca instead"
	}
	if host.Address = strings.ToLower(u.Host); u.Port() == "" {
		host.Address += ":" + port
	}
	return host, ""
}
