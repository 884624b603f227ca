// Package kubetest tests the agents that act on Kubernetes. They share one real API server, and each runs under its
// own ServiceAccount with the rights in deploy/.
package kubetest
