# Device agents share this account. It can do nothing but answer an attempt, and admission narrows that to its own.
apiVersion: v1
kind: ServiceAccount
metadata: {name: nodefence-executor, namespace: "{{ .Release.Namespace }}"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: nodefence-executor, namespace: "{{ .Release.Namespace }}"}
rules:
- {apiGroups: [internal.nodefence.io], resources: [fenceattempts], verbs: [get, watch]}
- {apiGroups: [internal.nodefence.io], resources: [fenceattempts/status], verbs: [update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: nodefence-executor, namespace: "{{ .Release.Namespace }}"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: nodefence-executor}
subjects:
- {kind: ServiceAccount, name: nodefence-executor, namespace: "{{ .Release.Namespace }}"}
- {kind: ServiceAccount, name: nodefence-agent-cordon, namespace: "{{ .Release.Namespace }}"}
- {kind: ServiceAccount, name: nodefence-agent-out-of-service, namespace: "{{ .Release.Namespace }}"}
- {kind: ServiceAccount, name: nodefence-agent-vsphere-taint, namespace: "{{ .Release.Namespace }}"}
- {kind: ServiceAccount, name: nodefence-agent-cc-mode-evict, namespace: "{{ .Release.Namespace }}"}
- {kind: ServiceAccount, name: nodefence-agent-pod-recycle, namespace: "{{ .Release.Namespace }}"}
- {kind: ServiceAccount, name: nodefence-agent-workload-ready, namespace: "{{ .Release.Namespace }}"}
- {kind: ServiceAccount, name: nodefence-agent-metal3, namespace: "{{ .Release.Namespace }}"}
- {kind: ServiceAccount, name: nodefence-agent-watchdog, namespace: "{{ .Release.Namespace }}"}
