# VMs with passthrough GPUs, which vSphere HA cannot move. When an ESXi host crashes, their workloads are released.
# Nothing is switched off, and a VM that was shut down is left alone. Each VM is found from its Node.
apiVersion: nodefence.io/v1alpha1
kind: FencePolicy
metadata: {name: vsphere-gpu-pool}
spec:
  selector: {matchLabels: {nvidia.com/gpu.present: "true"}}
  trigger: {when: "!node.ready", for: 0s}   # the agent has a grace of its own
  steps:
  - name: host
    agent: vsphere-taint                    # both proves and releases
    secretName: vcenter-login
    params:
      server: vcenter.example.com           # add ca or thumbprint for a private certificate
      grace: 60s                            # how long the node must be not Ready and its VM lost
---
# The Read-only role on the VMs and their hosts is enough.
apiVersion: v1
kind: Secret
metadata: {name: vcenter-login, namespace: nodefence-system}
stringData: {username: fencer@vsphere.local, password: change-me}
