# A node that is an oVirt VM, in the per-node ConfigMap format. The engine stops the VM, the workloads are released,
# and the engine starts it again.
apiVersion: v1
kind: ConfigMap
metadata: {name: ovirt-engine, namespace: nodefence-system}
data:
  # What the methods of all VMs share.
  template.properties: |
    agent_name=fence_rhevm
    ip=engine.example.com
    ssl_insecure=true  # leave out if a public CA issued the engine's certificate
    username=fencer@internal
    secret_name=ovirt-login
---
apiVersion: v1
kind: Secret
metadata: {name: ovirt-login, namespace: nodefence-system}
stringData: {password: change-me}
---
# The rest is for each node.
apiVersion: v1
kind: ConfigMap
metadata: {name: fence-method-vm-node1, namespace: nodefence-system}
data:
  method.properties: |
    template=ovirt-engine
    plug=k8s-worker-1  # the VM's name in oVirt
---
apiVersion: v1
kind: ConfigMap
metadata: {name: fence-config-node1, namespace: nodefence-system}
data:
  config.properties: |
    node_name=node1
    power_management=vm
