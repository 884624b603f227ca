package cluster

import (
	"regexp"
	"strings"
)

// Next is a command that moves things on.
type Next struct {
	Purpose string `json:"purpose"`
	Command string `json:"command"`
}

// Next suggests a command of this plugin.
func (c *Connection) Next(purpose string, args ...string) Next {
	return Next{purpose, c.Command(args...)}
}

// NextKubectl suggests one of kubectl's own.
func (c *Connection) NextKubectl(purpose string, args ...string) Next {
	return Next{purpose, c.Kubectl(args...)}
}

// NextEdit suggests editing a ConfigMap in nodefence's namespace.
func (c *Connection) NextEdit(purpose, configMap string) Next {
	return c.NextKubectl(purpose, "edit", "configmap", configMap, "-n", c.Namespace())
}

// Command writes a command of this plugin that, when pasted, reaches the same cluster and namespace.
func (c *Connection) Command(args ...string) string {
	args = append([]string{"nodefence"}, args...)
	if c.Namespace() != DefaultNamespace {
		args = append(args, "-n", c.Namespace())
	}
	return c.Kubectl(args...)
}

// Kubectl writes a command of kubectl's own that, when pasted, reaches the same cluster.
func (c *Connection) Kubectl(args ...string) string {
	words := append([]string{"kubectl"}, args...)
	if *c.flags.KubeConfig != "" {
		words = append(words, "--kubeconfig", *c.flags.KubeConfig)
	}
	if *c.flags.Context != "" {
		words = append(words, "--context", *c.flags.Context)
	}
	for i, word := range words {
		if !plainWord.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

var plainWord = regexp.MustCompile(`^[\w./:=@,+-]+$`)
