{{- $lines := list }}
{{- range $key, $value := .Values.config }}
{{- if not (kindIs "invalid" $value) }}
{{- /* JSON keeps a large number from being written with an exponent. */}}
{{- $text := kindIs "float64" $value | ternary (toJson $value) (join " " $value) }}
{{- $lines = append $lines (printf "%s=%s" $key $text) }}
{{- end }}
{{- end }}
{{- if $lines }}
{{- /* A pause offers its ConfigMap to Helm, which would replace whatever was typed into it since. */}}
{{- $found := lookup "v1" "ConfigMap" .Release.Namespace "fence-cluster-config" }}
{{- $marks := ($found.metadata).annotations | default dict }}
{{- if and $found.data (hasKey $marks "nodefence.io/made-by-pause") (not (hasKey $marks "nodefence.io/from-values")) }}
{{- fail "the ConfigMap fence-cluster-config has settings that Helm did not write: copy them into the value config, remove its data, and try again" }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: fence-cluster-config
  namespace: {{ quote .Release.Namespace }}
  annotations: {nodefence.io/from-values: "true"}
data:
  config.properties: |
    {{- join "\n" $lines | nindent 4 }}
{{- end }}
