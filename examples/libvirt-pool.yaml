# Nodes that are VMs on libvirt hosts. Each VM is found by its Node's UUID, on whichever host has it.
apiVersion: nodefence.io/v1alpha1
kind: FencePolicy
metadata: {name: libvirt-pool}
spec:
  selector: {matchLabels: {node-role.kubernetes.io/worker: ""}}
  trigger: {when: "!node.ready || lease.stale", for: 10s}
  steps:
  - name: power
    agent: libvirt
    action: reboot
    secretName: libvirt-login
    params:
      # Every host on which a VM can run. All must answer.
      hosts: qemu+ssh://fencer@kvm1.example.com/system, qemu+ssh://fencer@kvm2.example.com/system
  - {name: release, agent: out-of-service}
---
apiVersion: v1
kind: Secret
metadata: {name: libvirt-login, namespace: nodefence-system}
stringData:
  key: |
    the private key of fencer, a member of the group libvirt
  known_hosts: |
    the output of ssh-keyscan kvm1.example.com kvm2.example.com
