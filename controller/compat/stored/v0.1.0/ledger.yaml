apiVersion: v1
data:
  ledger.json: '{"slots":[{"node":"fencing","fence":"fencing-ode5b","fenceUID":"799a077b-755c-4cc4-a109-a2f761a27061","job":"fencing-power-lk0e55r7-2","step":"power","sequence":2,"budget":true}],"holds":[{"node":"repair","fence":"repair","fenceUID":"fd06c583-b82f-426a-9aff-2b1972147788","plan":"repair"}]}'
kind: ConfigMap
metadata:
  name: nodefence-ledger
  namespace: nodefence-system
