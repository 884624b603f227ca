{{- $capi := .Values.clusterAPI | default dict }}
{{- if and $capi.secretName (not $capi.cluster) }}
{{- fail "clusterAPI.secretName is set, so set clusterAPI.cluster to the NAMESPACE/NAME of this cluster's Cluster" }}
{{- end }}
{{- if and $capi.cluster (not $capi.secretName) }}
{{- $namespace := splitList "/" $capi.cluster | first }}
# For a cluster that manages itself. Any other gets these rights from deploy/management/cluster-api.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: nodefence-cluster-api, namespace: {{ quote $namespace }}}
rules:
- {apiGroups: [nodefence.io], resources: [nodefenceremediations], verbs: [get, list, watch]}
- {apiGroups: [nodefence.io], resources: [nodefenceremediations/status], verbs: [update]}
- {apiGroups: [cluster.x-k8s.io], resources: [machines], verbs: [get]}
- {apiGroups: [cluster.x-k8s.io], resources: [machines/status], verbs: [patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: nodefence-cluster-api, namespace: {{ quote $namespace }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: nodefence-cluster-api}
subjects:
- {kind: ServiceAccount, name: nodefence-controller, namespace: "{{ .Release.Namespace }}"}
---
# Cluster API gathers the roles with this label into its own.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodefence-machinehealthcheck
  labels: {cluster.x-k8s.io/aggregate-to-manager: "true"}
rules:
- {apiGroups: [nodefence.io], resources: [nodefenceremediationtemplates], verbs: [get, list, watch]}
- {apiGroups: [nodefence.io], resources: [nodefenceremediations], verbs: [get, list, watch, create, delete]}
{{- end }}
