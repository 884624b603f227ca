fence:
  apiVersion: nodefence.io/v1alpha1
  kind: NodeFence
  metadata:
    finalizers:
    - nodefence.io/undo
    name: checked
  spec:
    check: true
    nodeName: checked
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T15:26:39Z"
      message: ""
      observedGeneration: 1
      reason: CheckPassed
      status: "True"
      type: Succeeded
    - lastTransitionTime: "2026-12-25T15:26:37Z"
      message: ""
      observedGeneration: 1
      reason: CheckPassed
      status: "False"
      type: Stalled
    endedAt: "2026-12-25T15:26:39.054806Z"
    lastHeardAt: "2026-12-25T15:26:37.391862Z"
    message: 1 of 1 devices answered
    nodeUID: d355681b-152e-498e-bb12-ce2713b0f61b
    outcome: CheckPassed
    phase: Checked
    plan:
      dryRun: true
      kind: FencePolicy
      name: stored
      recover:
        for: 2s
      trigger:
        for: 2s
        when: '!node.ready || lease.stale'
    reason: CheckPassed
    startedAt: "2026-12-25T15:26:37.707258Z"
    steps:
    - action: "off"
      agent: redfish
      approval: true
      attempts:
      - finishedAt: "2026-12-25T15:26:39.054806Z"
        job: checked-power-60av1ida-1
        message: system 1 of 127.0.0.1:37015 reads On
        outcome: Succeeded
        startedAt: "2026-12-25T15:26:38.063597Z"
      effect: Stop
      finishedAt: "2026-12-25T15:26:39.054806Z"
      internal:
        jobs: 1
      message: system 1 of 127.0.0.1:37015 reads On; its identity matches the node's
      name: power
      proves: true
      reachedAt: "2026-12-25T15:26:37.707258Z"
      retries: 1
      source:
        configMaps:
        - fence-method-bmc
        - fence-method-bmc-checked
        podTemplate: runners
        secrets:
        - name: secret-fence-method-bmc
          optional: true
        - name: secret-fence-method-bmc-checked
          optional: true
      stage: Fence
      startedAt: "2026-12-25T15:26:38.063597Z"
      state: Succeeded
      timeout: 20s
    suspectedAt: "2026-12-25T15:26:37.707258Z"
machine: up
node:
  annotations:
    node.alpha.kubernetes.io/ttl: "0"
    volumes.kubernetes.io/controller-managed-attach-detach: "true"
  labels:
    nvidia.com/gpu.deploy.vfio-manager: "true"
  uid: d355681b-152e-498e-bb12-ce2713b0f61b
then: null
