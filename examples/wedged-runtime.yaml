# A container runtime that can start nothing, on a node that still reports Ready. Quarantines the node, has its stuck
# pods made again elsewhere, and waits for their workloads.
apiVersion: nodefence.io/v1alpha1
kind: FencePolicy
metadata: {name: wedged-runtime}
spec:
  selector: {matchLabels: {node-role.kubernetes.io/worker: ""}}
  priority: -1   # at 0, a node's own ConfigMap would hide this policy
  trigger:
    # One wedged pod may be at fault itself, and one with a claim may be waiting for its storage.
    when: node.ready && pods.filter(p, p.wedged && !p.hasClaim).size() >= 2
    for: 1m
  steps:
  # The cordon outlasts the fence, which ends as soon as the wedged pods are gone.
  - {name: quarantine, agent: cordon, params: {expires: 2h}}
  - {name: recycle, agent: pod-recycle, params: {grace: 3m}}
  recovery:      # runs once the trigger has cleared
  - {name: settle, agent: workload-ready, params: {wait: 15m}}
