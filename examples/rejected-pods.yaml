# A node that swallows pods. It is Ready, but its kubelet rejects pod after pod, and their ReplicaSets keep making more.
# Cordons it, clears the failed pods, and puts it back after a quiet period.
apiVersion: nodefence.io/v1alpha1
kind: FencePolicy
metadata: {name: rejected-pods}
spec:
  selector: {matchLabels: {node-role.kubernetes.io/worker: ""}}
  priority: -1       # at 0, a node's own ConfigMap would hide this policy
  maxConcurrent: 1   # a Deployment that every node rejects must not cordon them all
  trigger:
    # These reasons are the node's fault; SysctlForbidden, for one, is the pod's. Only a ReplicaSet piles up failed pods.
    # Looking at thousands of pods would pass CEL's limit on cost, so of such a pile it takes every nth.
    when: >-
      node.ready && [pods.size() / 1000 + 1].exists(n,
        lists.range(pods.size() / n).map(i, pods[i * n]).filter(p, p.ownerKind == 'ReplicaSet' &&
          p.reason in ['UnexpectedAdmissionError', 'OutOfcpu', 'OutOfmemory', 'OutOfpods']).size() >= 10)
    for: 10s
  steps:
  - {name: cordon, agent: cordon}
  - name: clear
    agent: pod-recycle
    delay: 10s       # for the pods that were bound just before the cordon
    params: {message: Pod was rejected, grace: 0s}
  # The quiet period, after which the cordon is lifted. Keep it above flap_window / flap_limit, 20m by default, or the
  # flap limit would leave a node that stays broken uncordoned.
  recover: {for: 30m}
