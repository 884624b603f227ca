fence:
  apiVersion: nodefence.io/v1alpha1
  kind: NodeFence
  metadata:
    finalizers:
    - nodefence.io/undo
    name: gaveup-b8q65
  spec:
    approved:
    - power
    nodeName: gaveup
    nodeUID: ea329b55-eec2-42d0-b447-1c780af50a26
    policyName: stored
    reason: '!node.ready || lease.stale'
    triggered: true
  status:
    attempt: 2/2
    conditions:
    - lastTransitionTime: "2026-12-29T10:28:35Z"
      message: ""
      observedGeneration: 2
      reason: StepFailed
      status: "False"
      type: Succeeded
    - lastTransitionTime: "2026-12-29T10:28:35Z"
      message: ""
      observedGeneration: 2
      reason: StepFailed
      status: "True"
      type: Stalled
    lastHeardAt: "2026-12-29T10:28:26.299205Z"
    message: 'power gave up: cannot reach 127.0.0.1:42807 (EOF): check address, the
      network path to it, and that it has power; mend it, then run kubectl nodefence
      retry gaveup; or switch the machine off yourself and run kubectl nodefence confirm
      gaveup'
    nodeUID: ea329b55-eec2-42d0-b447-1c780af50a26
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
    startedAt: "2026-12-29T10:28:35.305194Z"
    step: power
    steps:
    - action: cordon
      agent: cordon
      attempts:
      - finishedAt: "2026-12-29T10:28:35.358569Z"
        job: gaveup-cordon-8pa9o5i7-1
        message: gaveup is cordoned
        outcome: Succeeded
        startedAt: "2026-12-29T10:28:35.305194Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-29T10:28:35.358569Z"
      internal:
        jobs: 1
      message: gaveup is cordoned
      name: cordon
      reachedAt: "2026-12-29T10:28:35.305194Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-29T10:28:35.305194Z"
      state: Succeeded
      timeout: 1m0s
      undo: uncordon
    - action: pause
      agent: cc-mode-evict
      attempts:
      - finishedAt: "2026-12-29T10:28:35.410806Z"
        job: gaveup-gpu-lbjh3edd-1
        message: paused vfio-manager
        outcome: Succeeded
        startedAt: "2026-12-29T10:28:35.358569Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-29T10:28:35.410806Z"
      internal:
        jobs: 1
      message: paused vfio-manager
      name: gpu
      reachedAt: "2026-12-29T10:28:35.358569Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-29T10:28:35.358569Z"
      state: Succeeded
      timeout: 1m0s
      undo: restore
    - action: "off"
      agent: redfish
      approval: true
      attempts:
      - finishedAt: "2026-12-29T10:28:35.758176Z"
        job: gaveup-power-t9pdtguo-2
        message: 'cannot reach 127.0.0.1:42807 (EOF): check address, the network path
          to it, and that it has power'
        outcome: Failed
        startedAt: "2026-12-29T10:28:35.734451Z"
      - finishedAt: "2026-12-29T10:28:35.885750Z"
        job: gaveup-power-t9pdtguo-3
        message: 'cannot reach 127.0.0.1:42807 (EOF): check address, the network path
          to it, and that it has power'
        outcome: Failed
        startedAt: "2026-12-29T10:28:35.863251Z"
      effect: Stop
      failures: 2
      finishedAt: "2026-12-29T10:28:35.885750Z"
      internal:
        jobs: 3
        revision: utln7l35e8p5
      message: 'cannot reach 127.0.0.1:42807 (EOF): check address, the network path
        to it, and that it has power'
      name: power
      proves: true
      reachedAt: "2026-12-29T10:28:35.410806Z"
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
      startedAt: "2026-12-29T10:28:35.734451Z"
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
    suspectedAt: "2026-12-29T10:28:33.309304Z"
machine: hung
node:
  annotations:
    node.alpha.kubernetes.io/ttl: "0"
    nodefence.io/cc-mode-evict: '{"v":1,"holders":[{"fence":"gaveup-b8q65","paused":[{"label":"nvidia.com/gpu.deploy.vfio-manager","token":"paused-for-cc-mode-change"}]}]}'
    nodefence.io/cordon: '{"v":1,"holders":[{"fence":"gaveup-b8q65","reason":"!node.ready
      || lease.stale","since":"2026-12-29T10:28:35Z"}]}'
    volumes.kubernetes.io/controller-managed-attach-detach: "true"
  labels:
    nvidia.com/gpu.deploy.vfio-manager: paused-for-cc-mode-change
  uid: ea329b55-eec2-42d0-b447-1c780af50a26
  unschedulable: true
then:
- "off"
- "on"
