{{- $lines := list }}
{{- range $key, $value := .Values.config }}
{{- if not (kindIs "invalid" $value) }}
{{- /* JSON keeps a large number from being written with an exponent. */}}
{{- $text := kindIs "float64" $value | ternary (toJson $value) (join " " $value) }}
{{- $lines = append $lines (printf "%s=%s" $key $text) }}
{{- end }}
{{- end }}
{{- if $lines }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: fence-cluster-config
  namespace: {{ quote .Release.Namespace }}
data:
  config.properties: |
    {{- join "\n" $lines | nindent 4 }}
{{- end }}
