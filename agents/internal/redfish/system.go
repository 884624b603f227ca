package redfish

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/nodefence/nodefence/agents/internal/identity"
	"github.com/nodefence/nodefence/agents/internal/power"
	"github.com/nodefence/nodefence/sdk"
)

const rootPath = "/redfish/v1/"

type link struct {
	Path string `json:"@odata.id"`
}

type collection struct {
	Members  []link
	Count    int    `json:"Members@odata.count"`
	NextPage string `json:"Members@odata.nextLink"`
}

type computerSystem struct {
	UUID, PowerState string
	ETag             string `json:"@odata.etag"`
	Actions          struct {
		Reset struct {
			Target  string
			Allowed []string `json:"ResetType@Redfish.AllowableValues"`
		} `json:"#ComputerSystem.Reset"`
	}
}

var states = map[string]power.State{
	"On": power.On, "PoweringOn": power.On, "Paused": power.On, "PoweringOff": power.Stopping, "Off": power.Off,
}

// system is the node's ComputerSystem.
type system struct {
	client client
	req    sdk.Request
	path   string
	last   computerSystem
}

func (s *system) name() string {
	return fmt.Sprintf("system %s of %s", s.client.hide(path.Base(s.path)), s.client.bmc.URL.Host)
}

func (s *system) Read(ctx context.Context) (reading power.Reading, err error) {
	if s.path == "" {
		if s.path, err = s.locate(ctx); err != nil {
			return reading, err
		}
	}
	resource, etag, err := get[computerSystem](ctx, s.client, s.path)
	if err != nil {
		return reading, err
	}
	s.last = resource
	s.last.ETag = cmp.Or(etag, resource.ETag, "*")
	verified, err := identity.Verify(s.req, s.name(), resource.UUID)
	if err != nil {
		return reading, err
	}
	state, known := states[resource.PowerState]
	if !known {
		return reading, fmt.Errorf("%s does not know its power state (PowerState is %q): check the BMC", s.name(), s.client.hide(resource.PowerState))
	}
	return power.Reading{State: state, Verified: verified, Text: s.name() + " reads " + resource.PowerState}, nil
}

func (s *system) locate(ctx context.Context) (string, error) {
	root, _, err := get[struct{ Systems link }](ctx, s.client, rootPath)
	if hasStatus(err, http.StatusNotFound) || (err == nil && root.Systems.Path == "") {
		return "", fmt.Errorf("%s has no Redfish systems at %s: check address, and that Redfish is enabled", s.client.bmc.URL.Host, rootPath)
	}
	if err != nil {
		return "", err
	}
	systems, _, err := get[collection](ctx, s.client, root.Systems.Path)
	if err != nil {
		return "", err
	}
	return s.choose(root.Systems.Path, systems)
}

// choose never guesses: the wrong member is somebody else's server.
func (s *system) choose(base string, systems collection) (string, error) {
	host, want := s.client.bmc.URL.Host, s.req.Params.String("system")
	if address := s.client.bmc.URL.Path; want == "" && strings.Contains(strings.TrimSuffix(address, "/"), "/Systems/") {
		want = address
	}
	var ids []string
	for _, member := range systems.Members {
		ids = append(ids, path.Base(member.Path))
	}
	listed := s.client.hide(strings.Join(ids[:min(len(ids), 8)], ", "))
	partial := systems.NextPage != "" || systems.Count > len(ids)
	switch i := slices.Index(ids, path.Base(want)); {
	case len(ids) == 0:
		return "", fmt.Errorf("%s lists no systems: it may still be starting", host)
	case want == "" && (len(ids) > 1 || partial):
		return "", sdk.Fatal(fmt.Errorf("%s has several systems (%s): set system to this node's", host, listed))
	case want == "":
		return systems.Members[0].Path, nil
	case i >= 0:
		return systems.Members[i].Path, nil
	case partial:
		return strings.TrimSuffix(base, "/") + "/" + url.PathEscape(path.Base(want)), nil
	}
	return "", sdk.Fatal(fmt.Errorf("%s has no system %q: set system to one of %s", host, want, listed))
}

func (s *system) Switch(ctx context.Context, on bool, proceed func(context.Context) error) error {
	resetType, err := s.resetType(on)
	if err != nil {
		return err
	}
	post := func(ifMatch string) error {
		if err := proceed(ctx); err != nil {
			return err
		}
		_, _, err := s.client.send(ctx, http.MethodPost, s.last.Actions.Reset.Target, fmt.Appendf(nil, `{"ResetType":%q}`, resetType), ifMatch)
		return err
	}
	// Some BMCs refuse their own ETags, so one is sent only on demand.
	if err = post(""); hasStatus(err, http.StatusPreconditionRequired) {
		err = post(s.last.ETag)
	}
	return err
}

// resetType avoids the graceful types, which need a working system, and the button, which toggles.
func (s *system) resetType(on bool) (string, error) {
	reset, candidates := s.last.Actions.Reset, []string{"ForceOff"}
	if on {
		candidates = []string{"On", "ForceOn"}
	}
	if reset.Target == "" {
		return "", sdk.Fatal(fmt.Errorf("%s offers no reset action: check the user's rights, or use fence_ipmilan", s.name()))
	}
	for _, candidate := range candidates {
		if len(reset.Allowed) == 0 || slices.Contains(reset.Allowed, candidate) {
			return candidate, nil
		}
	}
	return "", fmt.Errorf("%s does not offer %s, only %s: update its firmware, or use fence_ipmilan",
		s.name(), candidates[0], s.client.hide(strings.Join(reset.Allowed, ", ")))
}
