package proxmox

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nodefence/nodefence/agents/internal/identity"
	"github.com/nodefence/nodefence/agents/internal/phrase"
	"github.com/nodefence/nodefence/internal/smbios"
	"github.com/nodefence/nodefence/sdk"
)

// otherHostTimeout keeps a dead host that is not the VM's from holding up a reading.
const otherHostTimeout = 3 * time.Second

// A vm is an entry in the cluster's list. The status there is a cache, so it is not read.
type vm struct {
	ID       json.Number `json:"vmid"`
	Name     string      `json:"name"`
	Host     string      `json:"node"`
	Type     string      `json:"type"`
	Template json.Number `json:"template"`
}

func (v vm) String() string { return fmt.Sprintf("VM %s on %s", v.ID, v.Host) }
func (v vm) path() string   { return "/nodes/" + url.PathEscape(v.Host) + "/qemu/" + v.ID.String() }

func (v vm) namedAfter(node string) bool {
	name, _, _ := strings.Cut(v.Name, ".")
	node, _, _ = strings.Cut(node, ".")
	return strings.EqualFold(name, node)
}

// A listing is what one server says of the cluster.
type listing struct {
	server *server
	vms    []vm
	// members is how many of the hosts it has not lost, itself included.
	members, hosts int
}

// list needs no privilege for the hosts, as asking for the quorum itself would.
func (s *server) list(ctx context.Context) (listing, error) {
	all, err := get[[]struct {
		vm
		Status string
	}](ctx, s, "/cluster/resources")
	l, hosts := listing{server: s}, map[string]bool{}
	for _, resource := range all {
		switch {
		case resource.Type == "node" && resource.Status != "offline":
			l.members++
		case resource.Type == "qemu" && resource.Template != "1":
			l.vms = append(l.vms, resource.vm)
		}
		// A host whose corosync is down lists no other host, but still their VMs.
		if resource.Type == "node" || resource.Type == "qemu" {
			hosts[resource.Host] = true
		}
	}
	l.hosts = len(hosts)
	return l, err
}

// uuid returns the one that the guest sees. Without "current", a pending edit would hide it.
func (s *server) uuid(ctx context.Context, v vm) (string, error) {
	config, err := get[struct{ SMBIOS1 string }](ctx, s, v.path()+"/config?current=1")
	for field := range strings.SplitSeq(config.SMBIOS1, ",") {
		if uuid, ok := strings.CutPrefix(field, "uuid="); ok {
			return uuid, nil
		}
	}
	return "", err
}

var providerID = regexp.MustCompile(`^proxmox://(?:[^/]*/(\d+)|([^/]+))$`)

// wanted returns the ID that the config or the Node gives the VM, if any, and the UUID that the Node does.
func wanted(req sdk.Request) (id, uuid string) {
	if m := providerID.FindStringSubmatch(req.Node.ProviderID); m != nil {
		id, uuid = m[1], m[2]
	}
	if req.Params.Has("vmid") {
		id = strconv.Itoa(req.Params.Int("vmid"))
	}
	if smbios.Forms(req.Node.SystemUUID) != nil {
		uuid = req.Node.SystemUUID
	}
	return id, uuid
}

// search reads every VM's UUID, since one that was restored from a backup shares its original's. If it could not read
// them all, doubt says why. That is an error unless the match, and none of the unread, is named after the node.
func (s *server) search(ctx context.Context, vms []vm, node, uuid string) (match vm, doubt, err error) {
	if smbios.Forms(uuid) == nil {
		return match, nil, sdk.Fatal(fmt.Errorf("node %s reports no system UUID to find its VM by: set vmid, and verify_identity=false", node))
	}
	uuids, failures := s.uuids(ctx, vms)
	var matches []string
	for i, v := range vms {
		if identity.Same(uuids[i], uuid) {
			match, matches = v, append(matches, v.String())
		}
	}
	if len(matches) > 1 {
		return match, nil, sdk.Fatal(fmt.Errorf("%d VMs have the UUID %s (%s): give each copy its own, or set vmid", len(matches), uuid, phrase.Some(matches)))
	}
	for i, v := range vms {
		if failures[i] == nil {
			continue
		}
		doubt = fmt.Errorf("%s could be the node's, and cannot be read: %w", v, failures[i])
		if v.namedAfter(node) || !match.namedAfter(node) {
			return match, nil, doubt
		}
	}
	if matches == nil {
		err = fmt.Errorf("none of the %d VMs at %s has the UUID %s: check that both the token and its user have VM.Audit on the node's VM",
			len(vms), s.URL.Host, uuid)
	}
	return match, doubt, err
}

// uuids asks all hosts at once, and each for one VM at a time. It leaves a host that does not answer.
func (s *server) uuids(ctx context.Context, vms []vm) (uuids []string, failures []error) {
	byHost := map[string][]int{}
	for i, v := range vms {
		byHost[v.Host] = append(byHost[v.Host], i)
	}
	uuids, failures = make([]string, len(vms)), make([]error, len(vms))
	var hosts sync.WaitGroup
	for _, indexes := range byHost {
		hosts.Go(func() {
			var err error
			for _, i := range indexes {
				if err == nil || hasStatus(err, http.StatusInternalServerError) {
					ctx, cancel := context.WithTimeout(ctx, otherHostTimeout)
					uuids[i], err = s.uuid(ctx, vms[i])
					cancel()
				}
				failures[i] = err
			}
		})
	}
	hosts.Wait()
	return uuids, failures
}
