# Hosts that Metal3 manages. It would switch a fenced host back on, so a step first has it hold the host off.
apiVersion: nodefence.io/v1alpha1
kind: FencePolicy
metadata: {name: metal3}
spec:
  selector: {matchLabels: {node-role.kubernetes.io/worker: ""}}
  trigger: {when: "!node.ready || lease.stale"}
  steps:
  # It finds the BareMetalHost by the Node's providerID. For hosts in this cluster, list their namespace in the chart's
  # metal3.namespaces. For hosts in another, add a secretName whose key kubeconfig reaches it.
  - {name: metal3, agent: metal3}
  # Only the BMC gives proof.
  - {name: power, agent: redfish, action: reboot, method: bmc}
  - {name: release, agent: out-of-service}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: fence-method-bmc-node1, namespace: nodefence-system}
data:
  method.properties: |
    agent_name=redfish
    address=bmc1.example.com
    username=fencer
---
apiVersion: v1
kind: Secret
metadata: {name: secret-fence-method-bmc-node1, namespace: nodefence-system}
stringData: {password: change-me}
