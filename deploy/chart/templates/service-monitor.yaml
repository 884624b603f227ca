{{- with .Values.monitoring.serviceMonitor }}
{{- if .create }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: nodefence
  namespace: {{ quote $.Release.Namespace }}
  labels: {{- merge (dict) ($.Values.monitoring.labels | default dict) (include "nodefence.selector" $ | fromYaml) | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "nodefence.selector" $ | nindent 6 }}
  endpoints:
  - port: http
    path: /metrics
    {{- with .interval }}
    interval: {{ quote . }}
    {{- end }}
{{- end }}
{{- end }}
