# For a management cluster: the account of the agent metal3. Apply it in the namespace of the BareMetalHosts.
apiVersion: v1
kind: ServiceAccount
metadata: {name: nodefence-agent-metal3}
---
apiVersion: v1
kind: Secret
metadata:
  name: nodefence-agent-metal3
  annotations: {kubernetes.io/service-account.name: nodefence-agent-metal3}
type: kubernetes.io/service-account-token
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: nodefence-remote-metal3}
rules:
- {apiGroups: [metal3.io], resources: [baremetalhosts], verbs: [get, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: nodefence-remote-metal3}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: nodefence-remote-metal3}
subjects:
- {kind: ServiceAccount, name: nodefence-agent-metal3}
