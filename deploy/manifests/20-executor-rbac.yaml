# Device agents share this account. It can do nothing but answer an attempt, and admission narrows that to its own.
apiVersion: v1
kind: ServiceAccount
metadata: {name: nodefence-executor, namespace: nodefence-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: nodefence-executor, namespace: nodefence-system}
rules:
- {apiGroups: [internal.nodefence.io], resources: [fenceattempts], verbs: [get, watch]}
- {apiGroups: [internal.nodefence.io], resources: [fenceattempts/status], verbs: [update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: nodefence-executor, namespace: nodefence-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: nodefence-executor}
subjects:
- {kind: ServiceAccount, name: nodefence-executor, namespace: nodefence-system}
- {kind: ServiceAccount, name: nodefence-agent-cordon, namespace: nodefence-system}
- {kind: ServiceAccount, name: nodefence-agent-out-of-service, namespace: nodefence-system}
- {kind: ServiceAccount, name: nodefence-agent-vsphere-taint, namespace: nodefence-system}
- {kind: ServiceAccount, name: nodefence-agent-cc-mode-evict, namespace: nodefence-system}
- {kind: ServiceAccount, name: nodefence-agent-pod-recycle, namespace: nodefence-system}
- {kind: ServiceAccount, name: nodefence-agent-workload-ready, namespace: nodefence-system}
