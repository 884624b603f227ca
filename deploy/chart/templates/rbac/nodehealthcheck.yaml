# NodeHealthCheck gathers the roles with this label into its own. Without it, this one is bound to nobody.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodefence-nodehealthcheck
  labels: {rbac.ext-remediation/aggregate-to-ext-remediation: "true"}
rules:
- {apiGroups: [nodefence.io], resources: [nodefenceremediationtemplates], verbs: [get, list, watch]}
- {apiGroups: [nodefence.io], resources: [nodefenceremediations], verbs: [get, list, watch, create, update, patch, delete]}
