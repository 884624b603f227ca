{{- $notify := .Values.notifications | default dict -}}
{{- $capi := .Values.clusterAPI | default dict -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: nodefence-controller
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "nodefence.selector" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{- include "nodefence.selector" . | nindent 6 }}
  strategy:
    # A surge would need one more node than there are replicas.
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  template:
    metadata:
      labels: {{- merge (include "nodefence.selector" . | fromYaml) (.Values.podLabels | default dict) | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- include "nodefence.pod" . | nindent 6 }}
      affinity:
        {{- with .Values.nodeAffinity }}
        nodeAffinity: {{- toYaml . | nindent 10 }}
        {{- else }}
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - weight: 50
            preference:
              matchExpressions:
              - {key: node-role.kubernetes.io/control-plane, operator: {{ ((.Values.keeper).watchdog).enabled | default false | ternary "DoesNotExist" "Exists" }}}
        {{- end }}
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - topologyKey: kubernetes.io/hostname
            labelSelector:
              matchLabels: {{- include "nodefence.selector" . | nindent 16 }}
          preferredDuringSchedulingIgnoredDuringExecution:
          - weight: 100
            podAffinityTerm:
              topologyKey: topology.kubernetes.io/zone
              labelSelector:
                matchLabels: {{- include "nodefence.selector" . | nindent 18 }}
      containers:
      - name: controller
        {{- include "nodefence.container" . | nindent 8 }}
        args:
        - --namespace=$(NAMESPACE)
        - --executor-image=$(EXECUTOR_IMAGE)
        - --clusterlabs-image=$(CLUSTERLABS_IMAGE)
        - --image-pull-policy={{ .Values.image.pullPolicy }}
        {{- range .Values.image.pullSecrets }}
        - --image-pull-secret={{ . }}
        {{- end }}
        {{- with .Values.priorityClass.name }}
        - --job-priority-class={{ . }}
        {{- end }}
        {{- if (.Values.keeper).enabled }}
        - --witness-ip=$(POD_IP)
        - --witness-port={{ .Values.keeper.port }}
        - --state-dir=/var/lib/nodefence
        {{- end }}
        - --log-level={{ .Values.log.level }}
        - --log-format={{ .Values.log.format }}
        {{- if $notify.secretName }}
        - --notify-dir=/etc/nodefence/notify
        - {{ printf "--cluster-name=%s" ($notify.clusterName | default "") | quote }}
        {{- end }}
        {{- with $capi.cluster }}
        - --cluster-api-cluster={{ . }}
        {{- end }}
        {{- if $capi.secretName }}
        - --cluster-api-kubeconfig=/etc/nodefence/cluster-api/kubeconfig
        {{- end }}
        {{- range .Values.extraArgs }}
        - {{ quote . }}
        {{- end }}
        env:
        - {name: NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
        - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
        - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
        - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
        # Kustomize can replace an image in a variable, but not in part of an argument.
        - {name: EXECUTOR_IMAGE, value: {{ include "nodefence.image" (list . "executor") | quote }}}
        - {name: CLUSTERLABS_IMAGE, value: {{ include "nodefence.image" (list . "clusterlabs") | quote }}}
        {{- if $notify.secretName }}
        # Go adds the certificates in this folder, such as a key ca.crt, to the image's own.
        - {name: SSL_CERT_DIR, value: /etc/nodefence/notify}
        {{- end }}
        ports:
        - {name: http, containerPort: 8080}
        {{- if (.Values.keeper).enabled }}
        - {name: witness, containerPort: {{ .Values.keeper.port }}, protocol: UDP}
        {{- end }}
        # On a starved node, a start that is killed for being slow would never finish.
        startupProbe:
          httpGet: {path: /healthz, port: http}
          periodSeconds: 2
          timeoutSeconds: 5
          failureThreshold: 150
        readinessProbe:
          httpGet: {path: /readyz, port: http}
          periodSeconds: 5
          timeoutSeconds: 5
        livenessProbe:
          httpGet: {path: /healthz, port: http}
          timeoutSeconds: 5
          failureThreshold: 6
        {{- $witness := (.Values.keeper).enabled }}
        {{- if or $witness $notify.secretName $capi.secretName }}
        volumeMounts:
        {{- if $witness }}
        - {name: state, mountPath: /var/lib/nodefence}
        {{- end }}
        {{- if $notify.secretName }}
        - {name: notify, mountPath: /etc/nodefence/notify, readOnly: true}
        {{- end }}
        {{- if $capi.secretName }}
        - {name: cluster-api, mountPath: /etc/nodefence/cluster-api, readOnly: true}
        {{- end }}
      volumes:
      {{- with $capi.secretName }}
      - {name: cluster-api, secret: {secretName: {{ quote . }}, optional: true}}
      {{- end }}
      {{- if $witness }}
      # Holds the witness's key, so that it is the same witness after a restart.
      - {name: state, emptyDir: {}}
      {{- end }}
      {{- with $notify.secretName }}
      # Optional, since a Secret that is missing must not keep the controller from fencing.
      - {name: notify, secret: {secretName: {{ quote . }}, optional: true}}
      {{- end }}
      {{- end }}
