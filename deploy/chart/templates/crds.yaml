{{- /* Helm never upgrades what is in a chart's crds folder, and an old CRD would drop a new controller's fields. */}}
{{- if .Values.crds.install }}
{{- range $path, $_ := .Files.Glob "files/crds/*.yaml" }}
{{- $crd := $.Files.Get $path | fromYaml }}
---
{{ merge $crd (dict "metadata" (dict "annotations" (dict "helm.sh/resource-policy" "keep"))) | toYaml }}
{{- else }}
{{- fail "files/crds is a symbolic link that this checkout lacks: use the packaged chart, or clone with core.symlinks=true" }}
{{- end }}
{{- end }}
