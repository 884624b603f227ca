apiVersion: v1
data:
  ledger.json: '{"slots":[{"node":"fencing","fence":"fencing-gfl3j","fenceUID":"77cda739-2545-4c98-8394-f6764db35dc0","job":"fencing-power-vt2u3h6o-2","step":"power","sequence":2,"budget":true}],"holds":[{"node":"repair","fence":"repair","fenceUID":"4c4b6815-7d8e-4ff4-998a-dfcb0f600853","plan":"repair"}]}'
kind: ConfigMap
metadata:
  name: nodefence-ledger
  namespace: nodefence-system
