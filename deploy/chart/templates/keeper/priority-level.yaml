{{- if and (.Values.flowSchemas).create ((.Values.keeper).watchdog).enabled }}
# When most witnesses fail, every armed keeper must write its record within seconds. A shared level queues 300 requests
# of one account, and tells the others to come back in up to 32 s.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata:
  name: nodefence-keepers
  {{- include "nodefence.keeper.keep" . }}
spec:
  type: Limited
  limited:
    nominalConcurrencyShares: 20
    # Seats that were lent come back only after 10 s.
    lendablePercent: 0
    limitResponse:
      type: Queue
      queuing: {queues: 1, handSize: 1, queueLengthLimit: 10000}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: {{ include "nodefence.keeper.rights" . }}
  {{- include "nodefence.keeper.keep" . }}
spec:
  priorityLevelConfiguration: {name: nodefence-keepers}
  matchingPrecedence: 950
  rules:
  - subjects:
    - {kind: ServiceAccount, serviceAccount: {name: nodefence-keeper, namespace: {{ include "nodefence.keeper.namespace" . | quote }}}}
    resourceRules:
    - {apiGroups: [internal.nodefence.io], resources: [keepers], verbs: [update], clusterScope: true}
{{- end }}
