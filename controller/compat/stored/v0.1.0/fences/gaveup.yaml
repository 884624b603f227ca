fence:
  apiVersion: nodefence.io/v1alpha1
  kind: NodeFence
  metadata:
    finalizers:
    - nodefence.io/undo
    name: gaveup-4pd6b
  spec:
    approved:
    - power
    nodeName: gaveup
    nodeUID: 0ef44dba-bc2b-4b0a-9ad6-bcf7aa5dedbd
    policyName: stored
    reason: '!node.ready || lease.stale'
    triggered: true
  status:
    attempt: 2/2
    conditions:
    - lastTransitionTime: "2026-12-25T09:31:41Z"
      message: ""
      observedGeneration: 2
      reason: StepFailed
      status: "False"
      type: Succeeded
    - lastTransitionTime: "2026-12-25T09:31:41Z"
      message: ""
      observedGeneration: 2
      reason: StepFailed
      status: "True"
      type: Stalled
    lastHeardAt: "2026-12-25T09:31:30.031537Z"
    message: 'power gave up: cannot reach 127.0.0.1:34931 (EOF): check address, the
      network path to it, and that it has power; mend it, then run kubectl nodefence
      retry gaveup; or switch the machine off yourself and run kubectl nodefence confirm
      gaveup'
    nodeUID: 0ef44dba-bc2b-4b0a-9ad6-bcf7aa5dedbd
    phase: GaveUp
    plan:
      kind: FencePolicy
      name: stored
      recover:
        for: 2s
      trigger:
        for: 2s
        when: '!node.ready || lease.stale'
    reason: StepFailed
    startedAt: "2026-12-25T09:31:36.107112Z"
    step: power
    steps:
    - action: cordon
      agent: cordon
      attempts:
      - finishedAt: "2026-12-25T09:31:36.899791Z"
        job: gaveup-cordon-u432j2kr-1
        message: gaveup is cordoned
        outcome: Succeeded
        startedAt: "2026-12-25T09:31:36.107112Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-25T09:31:36.899791Z"
      jobs: 1
      message: gaveup is cordoned
      name: cordon
      reachedAt: "2026-12-25T09:31:36.107112Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-25T09:31:36.107112Z"
      state: Succeeded
      timeout: 1m0s
      undo: uncordon
    - action: pause
      agent: cc-mode-evict
      attempts:
      - finishedAt: "2026-12-25T09:31:37.743815Z"
        job: gaveup-gpu-fb15p2t4-1
        message: paused vfio-manager
        outcome: Succeeded
        startedAt: "2026-12-25T09:31:36.899791Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-25T09:31:37.743815Z"
      jobs: 1
      message: paused vfio-manager
      name: gpu
      reachedAt: "2026-12-25T09:31:36.899791Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-25T09:31:36.899791Z"
      state: Succeeded
      timeout: 1m0s
      undo: restore
    - action: "off"
      agent: redfish
      approval: true
      attempts:
      - finishedAt: "2026-12-25T09:31:39.496475Z"
        job: gaveup-power-dknrn00o-2
        message: 'cannot reach 127.0.0.1:34931 (EOF): check address, the network path
          to it, and that it has power'
        outcome: Failed
        startedAt: "2026-12-25T09:31:39.278809Z"
      - finishedAt: "2026-12-25T09:31:41.194877Z"
        job: gaveup-power-dknrn00o-3
        message: 'cannot reach 127.0.0.1:34931 (EOF): check address, the network path
          to it, and that it has power'
        outcome: Failed
        startedAt: "2026-12-25T09:31:40.740042Z"
      effect: Stop
      failures: 2
      finishedAt: "2026-12-25T09:31:41.194877Z"
      jobs: 3
      message: 'cannot reach 127.0.0.1:34931 (EOF): check address, the network path
        to it, and that it has power'
      name: power
      proves: true
      reachedAt: "2026-12-25T09:31:37.743815Z"
      retries: 1
      revision: bjpdn3uudr2v
      source:
        configMaps:
        - fence-method-bmc
        - fence-method-bmc-gaveup
        podTemplate: runners
        secrets:
        - name: secret-fence-method-bmc
          optional: true
        - name: secret-fence-method-bmc-gaveup
          optional: true
      stage: Fence
      startedAt: "2026-12-25T09:31:39.278809Z"
      state: Failed
      timeout: 20s
    - action: release
      agent: out-of-service
      effect: Release
      jobs: 2
      name: release
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      state: Pending
      timeout: 1m0s
      undo: undo
    - action: "on"
      agent: redfish
      effect: Restore
      name: power-on
      retries: 1
      reverses: power
      source:
        configMaps:
        - fence-method-bmc
        - fence-method-bmc-gaveup
        podTemplate: runners
        secrets:
        - name: secret-fence-method-bmc
          optional: true
        - name: secret-fence-method-bmc-gaveup
          optional: true
      stage: Fence
      state: Pending
      timeout: 20s
    - action: uncordon
      agent: cordon
      effect: Restore
      name: undo/cordon
      retries: 2
      reverses: cordon
      source:
        podTemplate: runners
      stage: Undo
      state: Pending
      timeout: 1m0s
    - action: restore
      agent: cc-mode-evict
      effect: Restore
      name: undo/gpu
      retries: 2
      reverses: gpu
      source:
        podTemplate: runners
      stage: Undo
      state: Pending
      timeout: 1m0s
    suspectedAt: "2026-12-25T09:31:34.091181Z"
machine: hung
node:
  annotations:
    node.alpha.kubernetes.io/ttl: "0"
    nodefence.io/cc-mode-evict: '{"v":1,"holders":[{"fence":"gaveup-4pd6b","paused":[{"label":"nvidia.com/gpu.deploy.vfio-manager","token":"paused-for-cc-mode-change"}]}]}'
    nodefence.io/cordon: '{"v":1,"holders":[{"fence":"gaveup-4pd6b","reason":"!node.ready
      || lease.stale","since":"2026-12-25T09:31:36Z"}]}'
    volumes.kubernetes.io/controller-managed-attach-detach: "true"
  labels:
    nvidia.com/gpu.deploy.vfio-manager: paused-for-cc-mode-change
  uid: 0ef44dba-bc2b-4b0a-9ad6-bcf7aa5dedbd
  unschedulable: true
then:
- "off"
- "on"
