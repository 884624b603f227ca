{{/* Names are fixed, not made from the release's: a cluster has one fencer, and Helm then refuses a second. */}}

{{- define "nodefence.selector" -}}
app.kubernetes.io/name: nodefence
app.kubernetes.io/component: controller
{{- end }}

{{/* The reference of an image. Takes (list $ "controller"). */}}
{{- define "nodefence.image" -}}
{{- $root := first . }}
{{- $image := $root.Values.image }}
{{- if get $image (last .) }}
{{- get $image (last .) }}
{{- else }}
{{- $registry := required "set image.registry to the REGISTRY that `make images` pushed to" $image.registry }}
{{- printf "%s/nodefence-%s:%s" (trimSuffix "/" $registry) (last .) ($image.tag | default $root.Chart.AppVersion) }}
{{- end }}
{{- end }}

{{/* What the controller's pods share with the uninstall check's. */}}
{{- define "nodefence.pod" -}}
serviceAccountName: nodefence-controller
enableServiceLinks: false
{{- with .Values.priorityClass.name }}
priorityClassName: {{ quote . }}
{{- end }}
{{- with .Values.image.pullSecrets }}
imagePullSecrets:
{{- range . }}
- name: {{ quote . }}
{{- end }}
{{- end }}
{{- with .Values.podSecurityContext }}
securityContext: {{- toYaml . | nindent 2 }}
{{- end }}
{{- with .Values.nodeSelector }}
nodeSelector: {{- toYaml . | nindent 2 }}
{{- end }}
{{- with .Values.tolerations }}
tolerations: {{- toYaml . | nindent 0 }}
{{- end }}
{{- end }}

{{- define "nodefence.container" -}}
image: {{ include "nodefence.image" (list . "controller") | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
command: [nodefence-controller]
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- with .Values.resources }}
resources: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
