# A node that cannot mount encrypted volumes, because it lacks a kernel module. Loads the module, and has the pods that
# waited for it made again. A Job has no privileges on any node, so the script logs in over SSH, as a user whose one
# right is this line of sudoers:
#
#   repairer ALL=(root) NOPASSWD: /usr/sbin/modprobe dm_crypt
apiVersion: v1
kind: ConfigMap
metadata: {name: fence-method-dm-crypt, namespace: nodefence-system}
data:
  script: |
    #!/bin/sh -eu
    case $1 in
    check) command='test -d /sys/module/dm_crypt && echo ok || echo broken' ;;
    repair) command='sudo -n /usr/sbin/modprobe dm_crypt' ;;
    *) echo "this script only repairs: set action to repair" >&2; exit 1 ;;
    esac
    umask 077
    printf '%s\n' "$FENCE_PRIVATE_KEY" >key
    printf '%s\n' "$FENCE_CA" >known_hosts
    exec ssh -F none -i key -o IdentitiesOnly=yes -o UserKnownHostsFile=known_hosts -o BatchMode=yes \
      -o ConnectTimeout=10 -l "$FENCE_USERNAME" -- "$FENCE_ADDRESS" "$command"
---
apiVersion: v1
kind: Secret
metadata: {name: secret-fence-method-dm-crypt, namespace: nodefence-system}
stringData:
  username: repairer
  private_key: the key of that user
  ca: the output of ssh-keyscan for every node
---
apiVersion: nodefence.io/v1alpha1
kind: FencePolicy
metadata: {name: failed-mount}
spec:
  selector: {matchLabels: {node-role.kubernetes.io/worker: ""}}
  priority: -1   # at 0, a node's own ConfigMap would hide this policy
  trigger:
    # cryptsetup's words, which the CSI driver passes on: without dm_mod, and without only dm_crypt.
    when: >-
      node.ready && pods.exists(p, p.stuckReason == 'FailedMount' &&
        ['Is dm_mod kernel module loaded?', 'device-mapper: reload ioctl'].exists(words, p.stuckMessage.contains(words)))
  steps:
  - {name: module, agent: script, action: repair, method: dm-crypt, paramsFrom: {address: node.name}}
  - {name: recycle, agent: pod-recycle, params: {message: device-mapper, grace: 0s}}
  recovery:
  - {name: settle, agent: workload-ready, params: {wait: 15m}}
