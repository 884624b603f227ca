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
    # Counting thousands of them would pass CEL's limit on cost, so then the first one is enough.
    when: >-
      node.ready && [['UnexpectedAdmissionError', 'OutOfcpu', 'OutOfmemory', 'OutOfpods']].exists(reasons,
        pods.size() > 1000 ? pods.exists(p, p.ownerKind == 'ReplicaSet' && p.reason in reasons)
          : pods.filter(p, p.ownerKind == 'ReplicaSet' && p.reason in reasons).size() >= 10)
    for: 10s
  steps:
  - {name: cordon, agent: cordon}
  - name: clear
    agent: pod-recycle
    delay: 10s       # for the pods that were bound just before the cordon
    params: {message: Pod was rejected, grace: 0s}
  recover: {for: 10m}   # the quiet period, after which the cordon is lifted
