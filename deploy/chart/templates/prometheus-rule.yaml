{{- with .Values.monitoring.prometheusRule }}
{{- if .create }}
{{- $values := . }}
{{- $file := $.Files.Get "files/alerts.yaml" | fromYaml }}
{{- if not $file.groups }}
{{- fail "files/alerts.yaml is a symbolic link that this checkout lacks: use the packaged chart, or clone with core.symlinks=true" }}
{{- end }}
{{- range $group := $file.groups }}
{{- $kept := list }}
{{- range $group.rules }}
{{- $anchor := splitList "#" .annotations.runbook_url | last }}
{{- $_ := set .annotations "runbook_url" (printf "%s#%s" $values.runbookURL $anchor) }}
{{- if not (has .alert ($values.without | default list)) }}
{{- $kept = append $kept . }}
{{- end }}
{{- end }}
{{- $_ := set $group "rules" $kept }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: nodefence
  namespace: {{ quote $.Release.Namespace }}
  labels: {{- merge (dict) ($.Values.monitoring.labels | default dict) (include "nodefence.selector" $ | fromYaml) | toYaml | nindent 4 }}
spec: {{- toYaml $file | nindent 2 }}
{{- end }}
{{- end }}
