apiVersion: v1
data:
  ledger.json: '{"slots":[{"node":"fencing","fence":"fencing-4fji6","fenceUID":"072f79e8-28d6-4dba-9990-e977e8246a17","job":"fencing-power-c70nilhl-2","step":"power","sequence":2,"budget":true}]}'
kind: ConfigMap
metadata:
  name: nodefence-ledger
  namespace: nodefence-system
