package agentparams

import (
	"crypto/sha1" //nolint:gosec // vSphere shows SHA-1 thumbprints
	"crypto/sha256"
	"crypto/x509"
	"encoding/hex"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/nodefence/nodefence/sdk"
)

// bmcAddress is the redfish agent's name for its address.
const bmcAddress = "address"

var (
	// metal3Scheme matches the schemes under which a BareMetalHost names a Redfish service.
	metal3Scheme = regexp.MustCompile(`^(?:redfish(?:-virtualmedia|-uefihttp)?|(?:idrac|ilo5)-(?:redfish|virtualmedia))(?:\+(https?))?$`)
	hostName     = regexp.MustCompile(`^[\pL\pN_.-]+$`)
)

// Address reads a device's address as an http or https URL. It never quotes the value, which may hold a login.
func Address(params sdk.Params, param string) (*url.URL, error) {
	return parseAddress(params, param, strings.TrimSpace(params.String(param)))
}

func parseAddress(params sdk.Params, param, address string) (*url.URL, error) {
	const form = "write a host, host:port or https://host"
	if ip, err := netip.ParseAddr(address); err == nil && ip.Is6() {
		address = "[" + url.PathEscape(address) + "]"
	}
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	u, err := url.Parse(address)
	if err != nil || !validHost(u) {
		return nil, invalid(param, form)
	}
	if m := metal3Scheme.FindStringSubmatch(u.Scheme); m != nil && param == bmcAddress {
		if u.Scheme = m[1]; u.Scheme == "" {
			u.Scheme = "https"
		}
	}
	switch {
	case param == bmcAddress && (u.Scheme == "ipmi" || u.Scheme == "libvirt"):
		return nil, refuse(param, "names a BMC that speaks IPMI: use the agent fence_ipmilan, with the host in ip and the port in ipport")
	case u.RawQuery != "" || u.Scheme != "https" && u.Scheme != "http":
		return nil, invalid(param, form)
	case u.User != nil:
		return nil, invalid(param, "take the login out of it, and set username and password")
	case u.Scheme == "http" && !params.Bool("insecure"):
		return nil, sdk.Fatal(Refusal{Param: param, Unless: "insecure", Reason: "would send the password in the clear: use https, or set insecure=true"})
	}
	return u, nil
}

func validHost(u *url.URL) bool {
	_, notIP := netip.ParseAddr(u.Hostname())
	port, badPort := strconv.ParseUint(u.Port(), 10, 16)
	return (notIP == nil || hostName.MatchString(u.Hostname())) && !strings.HasSuffix(u.Host, ":") && (u.Port() == "" || badPort == nil && port > 0)
}

// IsPath reports whether the parameter ca names a file, as opposed to holding the PEM itself.
func IsPath(ca string) bool { return strings.HasPrefix(ca, "/") }

// Roots reads the PEM that the parameter ca holds or names.
func Roots(pem []byte) (*x509.CertPool, error) {
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(pem) {
		return nil, refuse("ca", "holds no certificate: give PEM, from -----BEGIN CERTIFICATE----- on, or a file's absolute path")
	}
	return pool, nil
}

// The outputs in which an agent tells of a certificate that it did not trust: its hash, and words for a person.
const (
	OutputThumbprint  = "untrusted-thumbprint"
	OutputCertificate = "untrusted-certificate"
)

// Thumbprint reads the hash of a certificate.
func Thumbprint(value string) ([]byte, error) {
	hash, err := hex.DecodeString(strings.ReplaceAll(strings.TrimSpace(value), ":", ""))
	if err != nil || (len(hash) != sha256.Size && len(hash) != sha1.Size) {
		return nil, invalid("thumbprint", "write a SHA-256 or SHA-1 hash in hexadecimal, such as AB:CD:…")
	}
	return hash, nil
}

const shortestPoll, longestPoll = 100 * time.Millisecond, 20 * time.Second

// Poll checks the time between the looks of vsphere-taint.
func Poll(params sdk.Params) error {
	if poll := params.Duration("poll"); poll < shortestPoll || poll > longestPoll {
		return invalid("poll", "write a duration from %s to %s", shortestPoll, longestPoll)
	}
	return nil
}
