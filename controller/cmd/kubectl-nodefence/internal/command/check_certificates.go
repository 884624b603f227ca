package command

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/cluster"
	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/console"
	"github.com/nodefence/nodefence/controller/internal/params"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/agentparams"
	"github.com/nodefence/nodefence/internal/text"
)

const certificatesHeading = `# Each device below showed a certificate that is not trusted. Applying this file trusts exactly those certificates.
# Whoever answers at an address shows its own, so compare the thumbprints with the devices' consoles, or be sure of the network.
`

// A certificate is one that a step's device showed, and that its agent did not trust.
type certificate struct {
	node, thumbprint, words string
	step                    api.PlannedStep
}

func untrustedIn(f *api.NodeFence) (found []certificate) {
	for _, s := range f.Status.Steps {
		thumbprint := console.Clean(s.Outputs[agentparams.OutputThumbprint])
		if _, err := agentparams.Thumbprint(thumbprint); err == nil && s.State == api.StepFailed {
			found = append(found, certificate{f.Spec.NodeName, thumbprint, console.Clean(s.Outputs[agentparams.OutputCertificate]), s.PlannedStep})
		}
	}
	return found
}

// saveCertificates writes the file even if it is empty, so that an earlier run's cannot be taken for this one's.
func (r *checkRound) saveCertificates() error {
	if r.certificates == "" {
		return nil
	}
	slices.SortStableFunc(r.untrusted, func(a, b certificate) int { return text.Natural(a.node, b.node) })
	file, written := bytes.NewBufferString(certificatesHeading), map[string]bool{}
	for _, c := range r.untrusted {
		method, err := r.pinned(c)
		if err != nil {
			r.live.Log().Warnf("%s, %s: the certificate is not recorded, since %v", c.node, c.step.Name, err)
			continue
		} else if written[method.Name] {
			continue
		}
		object, err := yaml.Marshal(method)
		if err != nil {
			return err
		}
		fmt.Fprintf(file, "---\n# %s: %s\n%s", console.Clean(c.node), c.words, object)
		written[method.Name] = true
	}
	if r.saved = len(written); r.saved == 0 {
		file = bytes.NewBufferString("# There was no certificate to record.\n")
		r.live.Log().Textf("There was no certificate to record.")
	}
	// A method may hold a password, though lint warns of that.
	return os.WriteFile(r.certificates, file.Bytes(), 0o600)
}

// pinned returns the node's own method with the thumbprint added. A shared one would pin other nodes' devices too.
func (r *checkRound) pinned(c certificate) (*corev1.ConfigMap, error) {
	layers := c.step.Source.ConfigMaps
	agent, err := r.s.Compiler.Catalog().Lookup(c.step.Agent)
	switch {
	case err != nil:
		return nil, err
	case params.Resolve(agent.Spec, c.step.Source, nil, r.s.Inventory).Values["ca"].Text != "":
		return nil, errors.New("the step has a ca, which a thumbprint does not overrule: correct ca, or remove it")
	case len(layers) == 0 || !strings.HasSuffix(layers[len(layers)-1], "-"+c.node):
		return nil, fmt.Errorf("the step has no method: add thumbprint=%s to its params or its Secret", c.thumbprint)
	}
	method := &corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{Name: layers[len(layers)-1], Namespace: r.s.Namespace}, Data: map[string]string{},
	}
	if now := r.s.ConfigMap(method.Name); now != nil {
		method.Labels, method.Annotations = now.Labels, maps.Clone(now.Annotations)
		delete(method.Annotations, corev1.LastAppliedConfigAnnotation)
		maps.Copy(method.Data, now.Data)
	}
	key := params.MethodDataKey
	if _, isTemplate := method.Data[params.TemplateDataKey]; isTemplate {
		key = params.TemplateDataKey
	}
	method.Data[key] = strings.TrimLeft(strings.TrimRight(method.Data[key], "\r\n")+"\nthumbprint="+c.thumbprint+"\n", "\n")
	return method, nil
}

func (r *checkRound) nextForCertificates() []cluster.Next {
	switch {
	case r.saved > 0:
		return []cluster.Next{r.s.Kube.NextKubectl(
			fmt.Sprintf("Review the %s in %s, trust what is there, and check again", text.Count(r.saved, "certificate"), r.certificates), "apply", "--server-side", "-f", r.certificates)}
	case len(r.untrusted) == 0 || r.certificates != "":
		return nil
	}
	args := []string{"check", "--all"}
	if r.named {
		args = []string{"check"}
		for _, n := range r.report.Nodes {
			args = append(args, n.Name)
		}
	} else if r.selector != "" {
		args = []string{"check", "-l", r.selector}
	}
	if r.policy != "" {
		args = append(args, "--policy", r.policy)
	}
	return []cluster.Next{r.s.Kube.Next("Record the certificates that are not trusted, to review them", append(args, "--certificates", "certificates.yaml")...)}
}
