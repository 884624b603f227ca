package lab

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

// Method is the name of the method in generated configs.
const Method = "power"

// ConfigOptions change a generated config. Each line is key=value, and replaces the lab's own line with that key.
type ConfigOptions struct {
	// Node holds lines for fence-config-<node>, such as "isolation=cordon".
	Node []string
	// Method holds lines for fence-method-power-<node>, such as "action=off".
	Method []string
	// Password replaces the device's true one.
	Password string
}

// Config returns, as YAML, the ConfigMaps and the Secret that fence the node by a device. It starts the device.
func (n *Node) Config(device Device, options ConfigOptions) ([]byte, error) {
	access, err := n.Access(device)
	if err != nil {
		return nil, err
	}
	stages := []string{"node_name=" + n.Name(), "power_management=" + Method}
	// The node's config comes last, so that the controller never sees it without its method.
	return documents(append(n.method(Method, access, options), properties("fence-config-"+n.Name(), "config.properties", Override(stages, options.Node)))...)
}

// AddMethod applies only the node's method of that name and its Secret, for a policy to use.
func (n *Node) AddMethod(ctx context.Context, device Device, name string, options ConfigOptions) error {
	access, err := n.Access(device)
	if err != nil {
		return err
	}
	return n.AddMethodFor(ctx, access, name, options)
}

// AddMethodFor is AddMethod for any device, such as a second power feed or another node's BMC.
func (n *Node) AddMethodFor(ctx context.Context, access Access, name string, options ConfigOptions) error {
	config, err := documents(n.method(name, access, options)...)
	if err != nil {
		return err
	}
	return n.lab.Apply(ctx, config)
}

func (n *Node) method(name string, access Access, options ConfigOptions) []metav1.Object {
	method := "fence-method-" + name + "-" + n.Name()
	lines, secret := []string{"agent_name=" + access.Agent}, map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(access.Params)) {
		switch value := access.Params[key]; {
		case key == scriptKey:
		case key == "access_key":
			secret[key] = value
		case key == "password" || key == "token_secret" || key == "secret_key":
			secret[key] = cmp.Or(options.Password, value)
		case strings.Contains(value, "\n"): // a certificate does not fit on a line
			secret[key] = value
		default:
			lines = append(lines, key+"="+value)
		}
	}
	config := properties(method, "method.properties", Override(lines, options.Method))
	if script, ok := access.Params[scriptKey]; ok {
		config.Data[scriptKey] = script
	}
	if len(secret) == 0 {
		return []metav1.Object{config}
	}
	return []metav1.Object{
		&corev1.Secret{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
			ObjectMeta: metav1.ObjectMeta{Namespace: Namespace, Name: "secret-" + method},
			StringData: secret,
		},
		config,
	}
}

// Protect applies the node's Config.
func (n *Node) Protect(ctx context.Context, device Device, options ConfigOptions) error {
	config, err := n.Config(device, options)
	if err != nil {
		return err
	}
	return n.lab.Apply(ctx, config)
}

// SetClusterConfig makes fence-cluster-config hold exactly these key=value lines.
func (l *Lab) SetClusterConfig(ctx context.Context, lines ...string) error {
	config, err := documents(properties("fence-cluster-config", "config.properties", lines))
	if err != nil {
		return err
	}
	return l.Apply(ctx, config)
}

// JobsOn returns a PodTemplate that keeps Jobs to the nodes that have a label.
func JobsOn(name, label string) []byte {
	return fmt.Appendf(nil, `
apiVersion: v1
kind: PodTemplate
metadata: {name: %s, namespace: %s}
template:
  spec:
    nodeSelector: {%s: ""}
    securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
    containers: [{name: executor, image: unused, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}]
`, name, Namespace, label)
}

// Override returns key=value lines, in which those of with replace the others of the same key.
func Override(lines, with []string) []string {
	key := func(line string) string { return strings.SplitN(line, "=", 2)[0] }
	kept := slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
		return slices.ContainsFunc(with, func(other string) bool { return key(other) == key(line) })
	})
	return append(kept, with...)
}

func properties(name, key string, lines []string) *corev1.ConfigMap {
	return &corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{Namespace: Namespace, Name: name},
		Data:       map[string]string{key: strings.Join(lines, "\n") + "\n"},
	}
}

func documents(objects ...metav1.Object) ([]byte, error) {
	var all [][]byte
	for _, object := range objects {
		document, err := yaml.Marshal(object)
		if err != nil {
			return nil, err
		}
		all = append(all, document)
	}
	return bytes.Join(all, []byte("---\n")), nil
}
