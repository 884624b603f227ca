// Package importer is `kubectl nodefence import`. Each format's reader turns its files into entries, one for each node.
// The entries are then matched to Nodes, checked as lint would check them, and written as policies, methods and Secrets.
// A format has the files of its name and a line in readers. Nothing else knows of it.
package importer

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/cluster"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/console"
	"github.com/nodefence/nodefence/controller/internal/catalog"
	"github.com/nodefence/nodefence/internal/text"
)

// readers is the one place that lists the formats.
var readers = map[string]func(*job, []file) []*entry{
	"csv": readCSV, "metal3": readMetal3, "medik8s": readMedik8s, "pacemaker": readPacemaker,
}

const formats = "csv, metal3, medik8s or pacemaker"

type options struct {
	from, name                             string
	noSecrets, noCluster, dryRun, watchdog bool
}

// job is one run of the command.
type job struct {
	options
	report
	namespace string
	catalog   *catalog.Catalog
	// cluster is nil if there is none.
	cluster *clusterView
}

// New returns the command.
func New(kube *cluster.Connection) *cobra.Command {
	var o options
	cmd := &cobra.Command{
		Use:   "import --from FORMAT FILE...",
		Short: "Turn a spreadsheet or another tool's config into policies",
		Long: `Print the FencePolicies, methods and Secrets that protect the nodes in these
files, and change nothing. The policies have the recommended trigger and default
settings. The Secrets come last, and nothing else holds a password.

  csv        a row for each node: node, address, username, password, and
             perhaps agent (by default redfish) and any of its parameters
  metal3     BareMetalHosts and their Secrets
  medik8s    FenceAgentsRemediationTemplates, NodeHealthChecks and Secrets
  pacemaker  a CIB in XML, from pcs cluster cib

It needs no cluster. If there is one, it matches the names to its Nodes, short
against long, names each Node that the files lack, and keeps the thumbprints
that the cluster has for the same addresses.

What it cannot carry over goes to standard error, with its place. It exits 1 if
it imported nothing or left a device out, and prints the rest all the same.`,
		Example: `  kubectl nodefence import --from csv nodes.csv --dry-run |
    kubectl apply --server-side -f -
  kubectl nodefence import --from csv nodes.csv --no-secrets > fencing.yaml
  kubectl get baremetalhosts,secrets -n metal3 -o yaml |
    kubectl nodefence import --from metal3 -`,
		Args: func(_ *cobra.Command, args []string) error { return o.check(args) },
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd, kube, args) },
	}
	cmd.Flags().StringVar(&o.from, "from", "", "the files' `format`: "+formats)
	cmd.Flags().StringVar(&o.name, "name", "", "how the policies' names begin (default: the format)")
	cmd.Flags().BoolVar(&o.noSecrets, "no-secrets", false, "leave the Secrets out, and list the ones to supply")
	cmd.Flags().BoolVar(&o.noCluster, "no-cluster", false, "take the names as they are, and ask no cluster")
	cmd.Flags().BoolVar(&o.dryRun, "dry-run", false, "make the policies dry runs, which only probe")
	cmd.Flags().BoolVar(&o.watchdog, "watchdog", false, "add the watchdog as a fallback, which arms the nodes")
	_ = cmd.RegisterFlagCompletionFunc("from", cobra.FixedCompletions(slices.Sorted(maps.Keys(readers)), cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func (o *options) check(args []string) error {
	switch {
	case o.from == "":
		return errors.New("give the files' format with --from: " + formats)
	case readers[o.from] == nil:
		return fmt.Errorf("there is no format %s: use %s", text.Quote(o.from), formats)
	case len(args) == 0:
		return errors.New("name the files to import, or - for standard input")
	case o.name != "" && len(validation.IsDNS1123Label(o.name)) > 0:
		return errors.New("--name takes up to 63 lower-case letters, digits and -")
	}
	return nil
}

func (o *options) run(cmd *cobra.Command, kube *cluster.Connection, paths []string) error {
	j := &job{options: *o, namespace: kube.Namespace(), catalog: catalog.New(nil)}
	files := j.readFiles(paths, cmd.InOrStdin())
	if !o.noCluster {
		j.readCluster(cmd.Context(), kube)
	}
	if err := cmd.Context().Err(); err != nil {
		return err
	}
	return j.convert(files, cmd.OutOrStdout(), cmd.ErrOrStderr())
}

func (j *job) convert(files []file, stdout, stderr io.Writer) error {
	entries := j.match(readers[j.from](j, files))
	for _, e := range entries {
		j.resolve(e)
	}
	j.findRepeats(entries)
	out := j.lay(j.arrange(entries))
	if err := out.write(stdout, !j.noSecrets); err != nil {
		return err
	}
	j.print(stderr)
	j.summarize(stderr, out, entries)
	if j.errors > 0 || len(out.policies) == 0 {
		return console.ErrReported
	}
	return nil
}
