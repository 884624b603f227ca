# metal3 has rights on BareMetalHosts only in the namespaces of the value metal3.namespaces.
apiVersion: v1
kind: ServiceAccount
metadata: {name: nodefence-agent-metal3, namespace: "{{ .Release.Namespace }}"}
{{- range (.Values.metal3).namespaces }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: nodefence-agent-metal3, namespace: {{ quote . }}}
rules:
- {apiGroups: [metal3.io], resources: [baremetalhosts], verbs: [get, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: nodefence-agent-metal3, namespace: {{ quote . }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: nodefence-agent-metal3}
subjects:
- {kind: ServiceAccount, name: nodefence-agent-metal3, namespace: "{{ $.Release.Namespace }}"}
{{- end }}
{{- if (.Values.metal3).namespaces }}
---
{{ .Files.Get "files/metal3-admission.yaml" }}
{{- end }}
