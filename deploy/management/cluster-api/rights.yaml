# For a management cluster: the account of one workload cluster's nodefence. Apply it in the namespace of that Cluster.
apiVersion: v1
kind: ServiceAccount
metadata: {name: nodefence-remediator}
---
apiVersion: v1
kind: Secret
metadata:
  name: nodefence-remediator
  annotations: {kubernetes.io/service-account.name: nodefence-remediator}
type: kubernetes.io/service-account-token
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: nodefence-remediator}
rules:
- {apiGroups: [nodefence.io], resources: [nodefenceremediations], verbs: [get, list, watch]}
- {apiGroups: [nodefence.io], resources: [nodefenceremediations/status], verbs: [update]}
- {apiGroups: [cluster.x-k8s.io], resources: [machines], verbs: [get]}
# Only for a template with replaceAfter.
- {apiGroups: [cluster.x-k8s.io], resources: [machines/status], verbs: [patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: nodefence-remediator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: nodefence-remediator}
subjects:
- {kind: ServiceAccount, name: nodefence-remediator}
---
# Cluster API gathers the roles with this label into its own.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodefence-remote-machinehealthcheck
  labels: {cluster.x-k8s.io/aggregate-to-manager: "true"}
rules:
- {apiGroups: [nodefence.io], resources: [nodefenceremediationtemplates], verbs: [get, list, watch]}
- {apiGroups: [nodefence.io], resources: [nodefenceremediations], verbs: [get, list, watch, create, delete]}
