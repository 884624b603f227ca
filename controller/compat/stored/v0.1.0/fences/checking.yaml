fence:
  apiVersion: nodefence.io/v1alpha1
  kind: NodeFence
  metadata:
    finalizers:
    - nodefence.io/undo
    name: checking
  spec:
    check: true
    nodeName: checking
  status:
    attempt: 1/2
    conditions:
    - lastTransitionTime: "2026-12-29T10:29:22Z"
      message: ""
      observedGeneration: 1
      reason: Starting
      status: Unknown
      type: Succeeded
    - lastTransitionTime: "2026-12-29T10:29:22Z"
      message: ""
      observedGeneration: 1
      reason: Starting
      status: "False"
      type: Stalled
    lastHeardAt: "2026-12-29T10:29:22.363061Z"
    message: starting the Job of power
    nodeUID: 10d0610c-110a-47b6-8170-a3bf0a513921
    phase: Checking
    plan:
      dryRun: true
      kind: FencePolicy
      name: stored
      recover:
        for: 2s
      trigger:
        for: 2s
        when: '!node.ready || lease.stale'
    reason: Starting
    startedAt: "2026-12-29T10:29:22.579866Z"
    step: power
    steps:
    - action: "off"
      agent: redfish
      approval: true
      effect: Stop
      internal:
        jobs: 1
        open:
        - name: checking-power-1j23k23h-1
      name: power
      proves: true
      reachedAt: "2026-12-29T10:29:22.579866Z"
      retries: 1
      source:
        configMaps:
        - fence-method-bmc
        - fence-method-bmc-checking
        podTemplate: runners
        secrets:
        - name: secret-fence-method-bmc
          optional: true
        - name: secret-fence-method-bmc-checking
          optional: true
      stage: Fence
      state: Pending
      timeout: 20s
    suspectedAt: "2026-12-29T10:29:22.579866Z"
machine: up
node:
  annotations:
    node.alpha.kubernetes.io/ttl: "0"
    volumes.kubernetes.io/controller-managed-attach-detach: "true"
  labels:
    nvidia.com/gpu.deploy.vfio-manager: "true"
  uid: 10d0610c-110a-47b6-8170-a3bf0a513921
then: null
