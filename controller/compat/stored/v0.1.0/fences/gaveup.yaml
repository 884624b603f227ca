fence:
  apiVersion: nodefence.io/v1alpha1
  kind: NodeFence
  metadata:
    finalizers:
    - nodefence.io/undo
    name: gaveup-ogbh8
  spec:
    approved:
    - power
    nodeName: gaveup
    nodeUID: 9a8ba1ee-a874-463f-a9cb-2e17347ff585
    policyName: stored
    reason: '!node.ready || lease.stale'
    triggered: true
  status:
    attempt: 2/2
    conditions:
    - lastTransitionTime: "2026-12-25T15:25:57Z"
      message: ""
      observedGeneration: 2
      reason: StepFailed
      status: "False"
      type: Succeeded
    - lastTransitionTime: "2026-12-25T15:25:57Z"
      message: ""
      observedGeneration: 2
      reason: StepFailed
      status: "True"
      type: Stalled
    lastHeardAt: "2026-12-25T15:25:50.783275Z"
    message: 'power gave up: cannot reach 127.0.0.1:37587 (EOF): check address, the
      network path to it, and that it has power; mend it, then run kubectl nodefence
      retry gaveup; or switch the machine off yourself and run kubectl nodefence confirm
      gaveup'
    nodeUID: 9a8ba1ee-a874-463f-a9cb-2e17347ff585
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
    startedAt: "2026-12-25T15:25:56.793885Z"
    step: power
    steps:
    - action: cordon
      agent: cordon
      attempts:
      - finishedAt: "2026-12-25T15:25:56.876301Z"
        job: gaveup-cordon-5bfan2nh-1
        message: gaveup is cordoned
        outcome: Succeeded
        startedAt: "2026-12-25T15:25:56.793885Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-25T15:25:56.876301Z"
      internal:
        jobs: 1
      message: gaveup is cordoned
      name: cordon
      reachedAt: "2026-12-25T15:25:56.793885Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-25T15:25:56.793885Z"
      state: Succeeded
      timeout: 1m0s
      undo: uncordon
    - action: pause
      agent: cc-mode-evict
      attempts:
      - finishedAt: "2026-12-25T15:25:56.956572Z"
        job: gaveup-gpu-jh31f7je-1
        message: paused vfio-manager
        outcome: Succeeded
        startedAt: "2026-12-25T15:25:56.876301Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-25T15:25:56.956572Z"
      internal:
        jobs: 1
      message: paused vfio-manager
      name: gpu
      reachedAt: "2026-12-25T15:25:56.876301Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-25T15:25:56.876301Z"
      state: Succeeded
      timeout: 1m0s
      undo: restore
    - action: "off"
      agent: redfish
      approval: true
      attempts:
      - finishedAt: "2026-12-25T15:25:57.384732Z"
        job: gaveup-power-169je481-2
        message: 'cannot reach 127.0.0.1:37587 (EOF): check address, the network path
          to it, and that it has power'
        outcome: Failed
        startedAt: "2026-12-25T15:25:57.325497Z"
      - finishedAt: "2026-12-25T15:25:57.663063Z"
        job: gaveup-power-169je481-3
        message: 'cannot reach 127.0.0.1:37587 (EOF): check address, the network path
          to it, and that it has power'
        outcome: Failed
        startedAt: "2026-12-25T15:25:57.582979Z"
      effect: Stop
      failures: 2
      finishedAt: "2026-12-25T15:25:57.663063Z"
      internal:
        jobs: 3
        revision: 5d5gjhkplkim
      message: 'cannot reach 127.0.0.1:37587 (EOF): check address, the network path
        to it, and that it has power'
      name: power
      proves: true
      reachedAt: "2026-12-25T15:25:56.956572Z"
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
      startedAt: "2026-12-25T15:25:57.325497Z"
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
    suspectedAt: "2026-12-25T15:25:54.801186Z"
machine: hung
node:
  annotations:
    node.alpha.kubernetes.io/ttl: "0"
    nodefence.io/cc-mode-evict: '{"v":1,"holders":[{"fence":"gaveup-ogbh8","paused":[{"label":"nvidia.com/gpu.deploy.vfio-manager","token":"paused-for-cc-mode-change"}]}]}'
    nodefence.io/cordon: '{"v":1,"holders":[{"fence":"gaveup-ogbh8","reason":"!node.ready
      || lease.stale","since":"2026-12-25T15:25:56Z"}]}'
    volumes.kubernetes.io/controller-managed-attach-detach: "true"
  labels:
    nvidia.com/gpu.deploy.vfio-manager: paused-for-cc-mode-change
  uid: 9a8ba1ee-a874-463f-a9cb-2e17347ff585
  unschedulable: true
then:
- "off"
- "on"
