package cluster

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// CompleteNodes is a ValidArgsFunction that offers the names of the cluster's nodes.
func (c *Connection) CompleteNodes(cmd *cobra.Command, given []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
	ctx, cancel := context.WithTimeout(cmd.Context(), 5*time.Second)
	defer cancel()
	nodes := metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "NodeList"}}
	var names []cobra.Completion
	if client, err := c.Client(); err == nil && client.List(ctx, &nodes) == nil {
		for _, n := range nodes.Items {
			if strings.HasPrefix(n.Name, prefix) && !slices.Contains(given, n.Name) {
				names = append(names, n.Name)
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
