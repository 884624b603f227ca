{{- if .Values.podDisruptionBudget.create }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: nodefence-controller
  namespace: {{ quote .Release.Namespace }}
spec:
  maxUnavailable: 1
  # A replica that does not work must not block a drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "nodefence.selector" . | nindent 6 }}
{{- end }}
