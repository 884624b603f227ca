package executor

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"

	"github.com/nodefence/nodefence/sdk"
)

var (
	// failedLookup holds the words of Go, the C library, curl, ipmitool and net-snmp.
	failedLookup = regexp.MustCompile(`(?i)no such host|lookup \S+ on \S+:|name or service not known|name resolution|not resolve|address lookup|unknown host`)
	serviceName  = regexp.MustCompile(`(?i)[a-z0-9]\.(svc|cluster\.local)($|[.:/\s])`)
)

// explainLookup adds the way to cluster DNS to an error that may come from the lack of it. Many programs say only that
// they could not connect, so the parameters and the proxy count too.
func explainLookup(err error, params map[string]string) error {
	if err == nil || sdk.IsNotYet(err) || os.Getenv("NODEFENCE_DNS_POLICY") != "Default" {
		return err
	}
	names := slices.Collect(maps.Values(params))
	for _, proxy := range []string{"HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"} {
		names = append(names, os.Getenv(proxy))
	}
	if !failedLookup.MatchString(err.Error()) && !slices.ContainsFunc(names, serviceName.MatchString) {
		return err
	}
	return fmt.Errorf("%w; Jobs use their node's resolver, so for a name inside the cluster give the step a PodTemplate with dnsPolicy: ClusterFirst", err)
}
