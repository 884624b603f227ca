{{- if and (.Values.keeper).enabled ((.Values.keeper).networkPolicy).create }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: nodefence-keeper
  namespace: {{ include "nodefence.keeper.namespace" . | quote }}
  {{- include "nodefence.keeper.keep" . }}
spec:
  podSelector:
    matchLabels: {{- include "nodefence.keeper.selector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  egress:
  - to:
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: {{ quote .Release.Namespace }}}
      podSelector:
        matchLabels: {{- include "nodefence.selector" . | nindent 10 }}
    ports:
    - {protocol: UDP, port: {{ .Values.keeper.port }}}
  # For the API server, whose address and port a chart cannot know.
  - ports:
    - {protocol: TCP}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: nodefence-witness
  namespace: {{ quote .Release.Namespace }}
spec:
  podSelector:
    matchLabels: {{- include "nodefence.selector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
  - ports:
    - {protocol: UDP, port: {{ .Values.keeper.port }}}
    {{- /* No selector matches a pod on its host's network. */}}
    {{- if not (or .Values.keeper.hostNetwork .Values.keeper.watchdog.enabled) }}
    from:
    # The other witnesses, and the Jobs of the agent watchdog.
    - podSelector: {}
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: {{ include "nodefence.keeper.namespace" . | quote }}}
      podSelector:
        matchLabels: {{- include "nodefence.keeper.selector" . | nindent 10 }}
    {{- end }}
  # A policy shuts whatever it does not name, and metrics must still be read.
  - ports:
    - {protocol: TCP, port: http}
{{- end }}
