# A server with two power feeds. If its BMC does not answer, both outlets are switched off, and the workloads are
# released only when both read off: one feed keeps the server running.
apiVersion: nodefence.io/v1alpha1
kind: FencePolicy
metadata: {name: bmc-and-pdus}
spec:
  selector: {matchLabels: {node-role.kubernetes.io/worker: ""}}
  trigger: {when: "!node.ready || lease.stale", for: 10s}
  steps:
  - name: power
    agent: redfish
    action: reboot
    method: bmc
    retries: 1     # fall back soon
    timeout: 20s
    fallback:      # both off, the release, then both on
    - {name: pdu-a, agent: fence_apc_snmp, action: reboot, method: pdu-a, secretName: pdu-login}
    - {name: pdu-b, agent: fence_apc_snmp, action: reboot, method: pdu-b, secretName: pdu-login}
  - {name: release, agent: out-of-service}
---
apiVersion: v1
kind: Secret
metadata: {name: pdu-login, namespace: nodefence-system}
stringData: {community: change-me-too}
---
# The rest is for each node.
apiVersion: v1
kind: ConfigMap
metadata: {name: fence-method-bmc-node1, namespace: nodefence-system}
data:
  method.properties: |
    address=bmc1.example.com
    username=fencer
---
apiVersion: v1
kind: Secret
metadata: {name: secret-fence-method-bmc-node1, namespace: nodefence-system}
stringData: {password: change-me}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: fence-method-pdu-a-node1, namespace: nodefence-system}
data:
  method.properties: |
    ip=pdu-a.example.com
    plug=3
---
apiVersion: v1
kind: ConfigMap
metadata: {name: fence-method-pdu-b-node1, namespace: nodefence-system}
data:
  method.properties: |
    ip=pdu-b.example.com
    plug=5
