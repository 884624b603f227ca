// Package imports_test holds the boundaries between the module's parts.
package imports_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const (
	module = "github.com/nodefence/nodefence/"
	root   = "../.."
)

var (
	kubernetes      = []string{"k8s.io", "sigs.k8s.io"}
	clients         = []string{"k8s.io/client-go", "sigs.k8s.io/controller-runtime"}
	cel             = []string{"github.com/google/cel-go", "cel.dev", "k8s.io/apiserver/pkg/cel"}
	deviceLibraries = []string{"github.com/vmware", "github.com/stmcginnis/gofish", "github.com/gosnmp", "github.com/ovirt", "github.com/digitalocean/go-libvirt"}
)

// A rule keeps some packages from others. Each path stands for itself and all below it.
type rule struct {
	from, except []string
	// direct looks only at a package's own imports, not at all that it links.
	direct        bool
	never, unless []string
}

func ours(paths ...string) []string {
	for i, path := range paths {
		paths[i] = strings.TrimSuffix(module+path, "/")
	}
	return paths
}

func inner(names ...string) []string {
	for i, name := range names {
		names[i] = "controller/internal/" + name
	}
	return ours(names...)
}

// layers are the packages of the rules, lowest first. Each may import only those before it.
var layers = []string{"facts", "plan", "checks", "permit", "timers", "fence", "situation", "evidence", "guard", "coverage", "progress", "attempts", "status", "history", "core"}

var pure = append(inner(slices.Clone(layers)...), inner("liveness")...)

func init() {
	for i, layer := range layers {
		rules[layer+" imports only the rules below it"] = rule{from: inner(layer), never: ours("controller"), unless: inner(slices.Clone(layers[:i])...)}
	}
}

var rules = map[string]rule{
	"the sdk links no Kubernetes package":                       {from: ours("sdk"), except: ours("sdk/kube"), never: kubernetes},
	"the sdk links no other part":                               {from: ours("sdk"), never: ours("agents", "controller", "crds", "deploy")},
	"the API types link no client":                              {from: ours("crds"), never: clients},
	"the API types import no other part":                        {from: ours("crds"), never: ours(""), unless: ours("crds")},
	"packaging never links the lab":                             {from: ours("deploy/packaging"), never: ours("test")},
	"the plugin host imports only the sdk and what is internal": {from: ours("internal/pluginhost"), never: ours(""), unless: ours("sdk", "internal")},
	"a remediation is decided without a client": {
		from: inner("remediation"), except: inner("remediation/requests", "remediation/mhc"), direct: true, never: append([]string{"net", "os"}, clients...),
	},
	"a remediation knows nothing of the view": {from: inner("remediation"), never: inner("view")},
	"agents import only the sdk, each other, text and what they share with the controller": {
		from: ours("agents"), direct: true, never: ours(""), unless: ours("sdk", "agents", "internal/agentparams", "internal/text", "internal/smbios", "internal/keeperapi", "internal/keeper/inquiry", "internal/packet",
			"internal/pause", "internal/released", "internal/version"),
	},
	"those checks do no input or output": {
		from: ours("internal/agentparams"), direct: true, never: []string{"net", "os", "syscall", "io/ioutil"}, unless: []string{"net/netip", "net/url"},
	},
	"the controller's programs link no agent and no device library": {
		from: ours("controller/cmd"), never: append(ours("agents"), deviceLibraries...),
	},
	"the rules import nothing that does input or output": {
		from: pure, direct: true, never: []string{"net", "os", "syscall", "io/ioutil"},
	},
	"the rules link no client and no CEL": {from: pure, never: slices.Concat(clients, cel)},
	"what feeds the rules, and makes their writes, imports no client": {
		from: inner("view", "reconcile", "jobs", "config", "expr", "params", "catalog"), direct: true, never: clients,
	},
	"the compiler knows nothing that comes after it": {
		from: inner("config", "expr", "params", "catalog", "plan"), never: inner("core", "view", "reconcile", "manager"),
	},
	"liveness imports only the facts":            {from: inner("liveness"), never: ours("controller"), unless: inner("facts")},
	"the view knows nothing that comes after it": {from: inner("view"), never: inner("reconcile", "manager")},
	"keepers and witnesses are functions of packets and time": {
		from: append(ours("internal/keeper"), inner("witness")...), except: ours("internal/keeper/daemon", "internal/keeper/linux"),
		direct: true, never: append([]string{"net", "os", "syscall"}, clients...), unless: []string{"net/netip"},
	},
	"the keeper stays small": {from: ours("controller/cmd/nodefence-keeper"), never: []string{"k8s.io/api", "sigs.k8s.io/controller-runtime", "google.golang.org/grpc"}},
	"the executor stays small": {
		from: ours("controller/cmd/nodefence-executor"), never: append([]string{"sigs.k8s.io/controller-runtime"}, cel...),
	},
	"nothing that is shipped links the lab or the simulation": {
		from: ours("controller/cmd", "agents/cmd", "sdk", "crds", "deploy"), except: ours("deploy/internal"),
		never: append(ours("test"), inner("simulation")...),
	},
}

func under(path string, parents []string) bool {
	return slices.ContainsFunc(parents, func(parent string) bool { return path == parent || strings.HasPrefix(path, parent+"/") })
}

// graph holds each package's imports.
type graph map[string][]string

// breaches returns, for each package that breaks the rule, the shortest chain of imports by which it does.
func (r rule) breaches(g graph) (chains []string, covered int) {
	for start := range g {
		if !under(start, r.from) || under(start, r.except) {
			continue
		}
		covered++
		chain := map[string]string{start: start}
		for queue := []string{start}; len(queue) > 0; queue = queue[1:] {
			at := queue[0]
			if at != start && under(at, r.never) && !under(at, r.unless) {
				chains = append(chains, strings.ReplaceAll(chain[at], module, ""))
				break
			}
			for _, next := range g[at] {
				if chain[next] == "" && (at == start || !r.direct) {
					chain[next] = chain[at] + " -> " + next
					queue = append(queue, next)
				}
			}
		}
	}
	slices.Sort(chains)
	return chains, covered
}

func list(t *testing.T) graph {
	// Go's test cache sees only the files that the test itself looks at.
	for _, dir := range []string{"agents", "controller", "crds", "deploy", "internal", "sdk"} {
		_ = filepath.WalkDir(filepath.Join(root, dir), func(path string, _ fs.DirEntry, _ error) error {
			_, _ = os.Stat(path)
			return nil
		})
	}
	cmd := exec.CommandContext(t.Context(), "go", "list", "-deps", "-json=ImportPath,Imports",
		"./agents/...", "./controller/...", "./crds/...", "./deploy/...", "./sdk/...")
	cmd.Dir, cmd.Stderr = root, os.Stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("go list: %v", err)
	}
	g := graph{}
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var pkg struct {
			ImportPath string
			Imports    []string
		}
		if err := decoder.Decode(&pkg); err != nil {
			t.Fatal(err)
		}
		g[pkg.ImportPath] = pkg.Imports
	}
	return g
}

func TestBoundaries(t *testing.T) {
	g := list(t)
	for name, r := range rules {
		t.Run(name, func(t *testing.T) {
			chains, covered := r.breaches(g)
			if covered == 0 {
				t.Errorf("there is no package under %v", r.from)
			}
			for _, chain := range chains {
				t.Error(chain)
			}
		})
	}
}

func TestABreachIsShownWithItsChain(t *testing.T) {
	g := graph{"a": {"b", "network"}, "a/exempt": {"net"}, "b": {"net/http"}}
	r := rule{from: []string{"a"}, except: []string{"a/exempt"}, never: []string{"net"}}
	if chains, _ := r.breaches(g); fmt.Sprint(chains) != "[a -> b -> net/http]" {
		t.Errorf("got %q", chains)
	}
	r.direct, r.except = true, nil
	if chains, _ := r.breaches(g); fmt.Sprint(chains) != "[a/exempt -> net]" {
		t.Errorf("looking only at direct imports, got %q", chains)
	}
}

func TestTheExampleAgentImportsOnlyTheSDK(t *testing.T) {
	file, err := parser.ParseFile(token.NewFileSet(), root+"/examples/custom-agent/main.go", nil, parser.ImportsOnly)
	if err != nil {
		t.Fatal(err)
	}
	for _, spec := range file.Imports {
		if path := strings.Trim(spec.Path.Value, `"`); strings.Contains(path, ".") && path != module+"sdk" {
			t.Errorf("it imports %s", path)
		}
	}
}
