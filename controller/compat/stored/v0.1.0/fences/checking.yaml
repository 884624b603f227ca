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
    - lastTransitionTime: "2026-12-25T09:32:54Z"
      message: ""
      observedGeneration: 1
      reason: Starting
      status: Unknown
      type: Succeeded
    - lastTransitionTime: "2026-12-25T09:32:54Z"
      message: ""
      observedGeneration: 1
      reason: Starting
      status: "False"
      type: Stalled
    lastHeardAt: "2026-12-25T09:32:54.129664Z"
    message: starting the Job of power
    nodeUID: ab4b82e5-b381-4ba5-bd1a-797ead8c81ad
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
    startedAt: "2026-12-25T09:32:54.577428Z"
    step: power
    steps:
    - action: "off"
      agent: redfish
      approval: true
      effect: Stop
      jobs: 1
      name: power
      open:
      - name: checking-power-1rktu9ju-1
      proves: true
      reachedAt: "2026-12-25T09:32:54.577428Z"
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
    suspectedAt: "2026-12-25T09:32:54.577428Z"
machine: up
node:
  annotations:
    node.alpha.kubernetes.io/ttl: "0"
    volumes.kubernetes.io/controller-managed-attach-detach: "true"
  labels:
    nvidia.com/gpu.deploy.vfio-manager: "true"
  uid: ab4b82e5-b381-4ba5-bd1a-797ead8c81ad
then: null
