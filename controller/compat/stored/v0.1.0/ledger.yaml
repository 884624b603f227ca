apiVersion: v1
data:
  ledger.json: '{"slots":[{"node":"fencing","fence":"fencing-ioand","fenceUID":"fbb8a472-f9b2-4e29-8e94-c285660f28b2","job":"fencing-power-bo64ssgl-2","step":"power","sequence":2,"budget":true}]}'
kind: ConfigMap
metadata:
  name: nodefence-ledger
  namespace: nodefence-system
