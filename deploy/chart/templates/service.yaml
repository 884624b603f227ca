apiVersion: v1
kind: Service
metadata:
  name: nodefence-controller
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "nodefence.selector" . | nindent 4 }}
spec:
  # It only lists the replicas, for scraping.
  clusterIP: None
  selector: {{- include "nodefence.selector" . | nindent 4 }}
  ports:
  - {name: http, port: 8080, targetPort: http}
