{{- if .Values.priorityClass.create }}
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: {{ required "set priorityClass.name, or priorityClass.create=false" .Values.priorityClass.name | quote }}
# The highest that is not reserved for the system.
value: 1000000000
description: For nodefence's controller and Jobs, which the workloads of a failed node wait for.
{{- end }}
