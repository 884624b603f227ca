fence:
  apiVersion: nodefence.io/v1alpha1
  kind: NodeFence
  metadata:
    finalizers:
    - nodefence.io/undo
    name: gaveup-ltp5d
  spec:
    approved:
    - power
    nodeName: gaveup
    nodeUID: a0d4e355-a5af-4e21-8526-902b1320bd69
    policyName: stored
    reason: '!node.ready || lease.stale'
    triggered: true
  status:
    attempt: 2/2
    conditions:
    - lastTransitionTime: "2026-12-31T13:36:28Z"
      message: ""
      observedGeneration: 2
      reason: StepFailed
      status: "False"
      type: Succeeded
    - lastTransitionTime: "2026-12-31T13:36:28Z"
      message: ""
      observedGeneration: 2
      reason: StepFailed
      status: "True"
      type: Stalled
    internal:
      attendedAt: "2026-12-31T13:36:28Z"
    lastHeardAt: "2026-12-31T13:36:18.099541Z"
    message: 'power gave up: cannot reach 127.0.0.1:39209 (EOF): check address, the
      network path to it, and that it has power. It is tried again if its device answers
      before 13:46:28 UTC. To go on, either mend the cause and run kubectl nodefence
      retry gaveup, or switch the machine off yourself and run kubectl nodefence confirm
      gaveup'
    nodeUID: a0d4e355-a5af-4e21-8526-902b1320bd69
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
    startedAt: "2026-12-31T13:36:27.134244Z"
    step: power
    steps:
    - action: cordon
      agent: cordon
      attempts:
      - finishedAt: "2026-12-31T13:36:27.532674Z"
        job: gaveup-cordon-3m1b1pcl-1
        message: gaveup is cordoned
        outcome: Succeeded
        startedAt: "2026-12-31T13:36:27.134244Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-31T13:36:27.532674Z"
      internal:
        answered: true
        jobs: 1
      message: gaveup is cordoned
      name: cordon
      reachedAt: "2026-12-31T13:36:27.134244Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-31T13:36:27.134244Z"
      state: Succeeded
      timeout: 1m0s
      undo: uncordon
    - action: pause
      agent: cc-mode-evict
      attempts:
      - finishedAt: "2026-12-31T13:36:27.819875Z"
        job: gaveup-gpu-o5manacv-1
        message: paused vfio-manager
        outcome: Succeeded
        startedAt: "2026-12-31T13:36:27.532674Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-31T13:36:27.819875Z"
      internal:
        answered: true
        jobs: 1
      message: paused vfio-manager
      name: gpu
      reachedAt: "2026-12-31T13:36:27.532674Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-31T13:36:27.532674Z"
      state: Succeeded
      timeout: 1m0s
      undo: restore
    - action: "off"
      agent: redfish
      approval: true
      attempts:
      - finishedAt: "2026-12-31T13:36:28.429962Z"
        job: gaveup-power-pgcana1o-2
        message: 'cannot reach 127.0.0.1:39209 (EOF): check address, the network path
          to it, and that it has power'
        outcome: Failed
        startedAt: "2026-12-31T13:36:28.362511Z"
      - finishedAt: "2026-12-31T13:36:28.849556Z"
        job: gaveup-power-pgcana1o-3
        message: 'cannot reach 127.0.0.1:39209 (EOF): check address, the network path
          to it, and that it has power'
        outcome: Failed
        startedAt: "2026-12-31T13:36:28.771760Z"
      effect: Stop
      failures: 2
      finishedAt: "2026-12-31T13:36:28.849556Z"
      internal:
        jobs: 3
        probeError: 'cannot reach 127.0.0.1:39209 (EOF): check address, the network
          path to it, and that it has power'
        resumes: true
        revision: a58mssndvqlv
        until: "2026-12-31T13:46:28Z"
      message: 'cannot reach 127.0.0.1:39209 (EOF): check address, the network path
        to it, and that it has power'
      name: power
      proves: true
      reachedAt: "2026-12-31T13:36:27.819875Z"
      retries: 1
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
      startedAt: "2026-12-31T13:36:28.362511Z"
      state: Failed
      timeout: 20s
    - action: release
      agent: out-of-service
      effect: Release
      internal:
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
    suspectedAt: "2026-12-31T13:36:25.152416Z"
    type: Fence
    waits:
    - message: 'power needs approval: run kubectl nodefence approve gaveup'
      reason: Approval
      since: "2026-12-31T13:36:27.819875Z"
      until: "2026-12-31T13:36:28.012439Z"
machine: hung
node:
  annotations:
    node.alpha.kubernetes.io/ttl: "0"
    nodefence.io/cc-mode-evict: '{"v":1,"holders":[{"fence":"gaveup-ltp5d","paused":[{"label":"nvidia.com/gpu.deploy.vfio-manager","token":"paused-for-cc-mode-change"}]}]}'
    nodefence.io/cordon: '{"v":1,"holders":[{"fence":"gaveup-ltp5d","reason":"!node.ready
      || lease.stale","since":"2026-12-31T13:36:27Z"}]}'
    volumes.kubernetes.io/controller-managed-attach-detach: "true"
  labels:
    nvidia.com/gpu.deploy.vfio-manager: paused-for-cc-mode-change
  uid: a0d4e355-a5af-4e21-8526-902b1320bd69
  unschedulable: true
then:
- "off"
- "on"
