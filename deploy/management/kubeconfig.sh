#!/bin/sh
# Prints a kubeconfig for an account that the manifests beside this script made in a management cluster.
set -eu
if [ $# -ne 3 ]; then
  echo "usage: $0 CONTEXT NAMESPACE ACCOUNT" >&2
  exit 2
fi
secret=$(kubectl --context "$1" --namespace "$2" get secret "$3" -o 'jsonpath={.data.token}')
cluster=$(kubectl --context "$1" config view --minify --flatten -o 'jsonpath={.clusters[0].cluster}')
if [ -z "$secret" ]; then
  echo "the Secret $3 has no token yet: try again in a moment" >&2
  exit 1
fi
cat <<END
apiVersion: v1
kind: Config
current-context: management
contexts: [{name: management, context: {cluster: management, user: nodefence}}]
clusters: [{name: management, cluster: $cluster}]
users: [{name: nodefence, user: {token: $(printf %s "$secret" | base64 -d)}}]
END
