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
    - lastTransitionTime: "2026-12-31T13:37:25Z"
      message: ""
      observedGeneration: 1
      reason: Starting
      status: Unknown
      type: Succeeded
    - lastTransitionTime: "2026-12-31T13:37:25Z"
      message: ""
      observedGeneration: 1
      reason: Starting
      status: "False"
      type: Stalled
    internal:
      checked: 296ms17due60
    lastHeardAt: "2026-12-31T13:37:25.713870Z"
    message: starting the Job of power
    nodeUID: b608c3e7-d2b8-4940-9a25-8df0d3dfd65e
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
    startedAt: "2026-12-31T13:37:25.859284Z"
    step: power
    steps:
    - action: "off"
      agent: redfish
      approval: true
      effect: Stop
      internal:
        jobs: 1
        open:
        - name: checking-power-09pml80i-1
      name: power
      proves: true
      reachedAt: "2026-12-31T13:37:25.859284Z"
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
    suspectedAt: "2026-12-31T13:37:25.859284Z"
    type: Check
machine: up
node:
  annotations:
    node.alpha.kubernetes.io/ttl: "0"
    volumes.kubernetes.io/controller-managed-attach-detach: "true"
  labels:
    nvidia.com/gpu.deploy.vfio-manager: "true"
  uid: b608c3e7-d2b8-4940-9a25-8df0d3dfd65e
then: null
