# Nodes that are VMs in a Proxmox VE cluster, with or without HA. Each VM is found from its Node.
apiVersion: nodefence.io/v1alpha1
kind: FencePolicy
metadata: {name: proxmox-pool}
spec:
  selector: {matchLabels: {node-role.kubernetes.io/worker: ""}}
  trigger: {when: "!node.ready || lease.stale", for: 10s}
  steps:
  - name: power
    agent: proxmox
    action: reboot
    secretName: proxmox-token
    params:
      servers: pve1.example.com, pve2.example.com   # one that answers is enough
  - {name: release, agent: out-of-service}
---
# The token needs VM.Audit and VM.PowerMgmt on the VMs.
apiVersion: v1
kind: Secret
metadata: {name: proxmox-token, namespace: nodefence-system}
stringData:
  token_id: fencer@pve!nodefence
  token_secret: change-me
  # Add ca, with the contents of /etc/pve/pve-root-ca.pem, unless a public issuer signed the hosts' certificates.
