{{- if (.Values.keeper).enabled }}
{{- $keeper := .Values.keeper }}
{{- $watchdog := $keeper.watchdog.enabled }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: nodefence-keeper
  namespace: {{ include "nodefence.keeper.namespace" . | quote }}
  labels: {{- include "nodefence.keeper.selector" . | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "nodefence.keeper.selector" . | nindent 6 }}
  updateStrategy:
    # A node has one record and one watchdog, so its old keeper ends before its new one starts. Nodes that are down
    # count as unavailable, and must not hold up the others.
    rollingUpdate: {maxSurge: 0, maxUnavailable: 50%}
  template:
    metadata:
      labels:
        {{- include "nodefence.keeper.selector" . | nindent 8 }}
        # A mesh's proxy could end first, and leave the keeper no way to the API server.
        sidecar.istio.io/inject: "false"
      annotations:
        linkerd.io/inject: disabled
    spec:
      serviceAccountName: nodefence-keeper
      enableServiceLinks: false
      {{- if or $keeper.hostNetwork $watchdog }}
      # With the watchdog, an outage of the network plugin would otherwise reset the machine.
      hostNetwork: true
      {{- end }}
      {{- if $watchdog }}
      # An armed keeper that is killed resets its machine. The kubelet evicts no pod of this class.
      priorityClassName: system-node-critical
      # It ends as soon as it has disarmed, and feeds the watchdog for as long as the API server is away.
      terminationGracePeriodSeconds: 86400
      {{- else }}
      {{- with .Values.priorityClass.name }}
      priorityClassName: {{ quote . }}
      {{- end }}
      {{- with .Values.podSecurityContext }}
      securityContext: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
      {{- range . }}
      - name: {{ quote . }}
      {{- end }}
      {{- end }}
      {{- with $keeper.nodeSelector }}
      nodeSelector: {{- toYaml . | nindent 8 }}
      {{- end }}
      tolerations:
      - operator: Exists
      containers:
      - name: keeper
        image: {{ include "nodefence.image" (list . "executor") | quote }}
        imagePullPolicy: {{ .Values.image.pullPolicy }}
        command: [nodefence-keeper]
        args:
        - --namespace=$(CONTROLLER_NAMESPACE)
        - --node=$(NODE_NAME)
        - --state-dir=/var/lib/nodefence
        {{- if $watchdog }}
        - --watchdog-device={{ $keeper.watchdog.device }}
        {{- end }}
        env:
        {{- if $keeper.namespace }}
        - {name: CONTROLLER_NAMESPACE, value: {{ quote .Release.Namespace }}}
        {{- else }}
        - {name: CONTROLLER_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
        {{- end }}
        - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
        terminationMessagePolicy: FallbackToLogsOnError
        securityContext:
          readOnlyRootFilesystem: true
          {{- if $watchdog }}
          # This gives it the machine's devices. A hostPath would keep it from starting on a node with no watchdog.
          privileged: true
          runAsUser: 0
          {{- else }}
          allowPrivilegeEscalation: false
          capabilities: {drop: [ALL]}
          {{- end }}
        {{- with $keeper.resources }}
        resources: {{- toYaml . | nindent 10 }}
        {{- else }}
        {{- /* The request is its share of a busy CPU, and an armed keeper that waits for its turn resets its machine. */}}
        resources:
          requests: {cpu: {{ $watchdog | ternary "200m" "10m" }}, memory: 32Mi}
        {{- end }}
        volumeMounts:
        - {name: state, mountPath: /var/lib/nodefence}
      volumes:
      - {name: state, emptyDir: {}}
{{- end }}
