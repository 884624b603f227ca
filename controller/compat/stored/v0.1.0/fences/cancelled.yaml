fence:
  apiVersion: nodefence.io/v1alpha1
  kind: NodeFence
  metadata:
    finalizers:
    - nodefence.io/undo
    name: cancelled-13u42
  spec:
    approved:
    - power
    cancel: true
    nodeName: cancelled
    nodeUID: 60d7c341-990d-4df8-8a5a-3197b54adbd1
    policyName: stored
    reason: '!node.ready || lease.stale'
    triggered: true
  status:
    conditions:
    - lastTransitionTime: "2026-12-29T10:29:22Z"
      message: ""
      observedGeneration: 3
      reason: AwaitingNode
      status: "True"
      type: Succeeded
    - lastTransitionTime: "2026-12-29T10:29:21Z"
      message: ""
      observedGeneration: 3
      reason: AwaitingNode
      status: "False"
      type: Stalled
    internal:
      stoppedHeartbeat: 1798540152466315|1798540152|04404733-0c0f-4fd7-ada8-960ffe2cb8a5
    lastHeardAt: "2026-12-29T10:29:12.479029Z"
    message: released 9.4s after the last heartbeat; waiting for the node to return
    nodeUID: 60d7c341-990d-4df8-8a5a-3197b54adbd1
    phase: Cancelled
    plan:
      kind: FencePolicy
      name: stored
      recover:
        for: 2s
      trigger:
        for: 2s
        when: '!node.ready || lease.stale'
    proof: Observed
    proofs:
    - at: "2026-12-29T10:29:21.779522Z"
      by: power
      kind: Observed
      message: system 1 of 127.0.0.1:46331 reads Off
      verified: true
    reason: AwaitingNode
    releasedAt: "2026-12-29T10:29:21.864084Z"
    startedAt: "2026-12-29T10:29:21.483653Z"
    steps:
    - action: cordon
      agent: cordon
      attempts:
      - finishedAt: "2026-12-29T10:29:21.524518Z"
        job: cancelled-cordon-1fqg5qfg-1
        message: cancelled is cordoned
        outcome: Succeeded
        startedAt: "2026-12-29T10:29:21.483653Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-29T10:29:21.524518Z"
      internal:
        jobs: 1
      message: cancelled is cordoned
      name: cordon
      reachedAt: "2026-12-29T10:29:21.483653Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-29T10:29:21.483653Z"
      state: Succeeded
      timeout: 1m0s
      undo: uncordon
    - action: pause
      agent: cc-mode-evict
      attempts:
      - finishedAt: "2026-12-29T10:29:21.572247Z"
        job: cancelled-gpu-1ohg85lt-1
        message: paused vfio-manager
        outcome: Succeeded
        startedAt: "2026-12-29T10:29:21.524518Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-29T10:29:21.572247Z"
      internal:
        jobs: 1
      message: paused vfio-manager
      name: gpu
      reachedAt: "2026-12-29T10:29:21.524518Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-29T10:29:21.524518Z"
      state: Succeeded
      timeout: 1m0s
      undo: restore
    - action: "off"
      agent: redfish
      approval: true
      attempts:
      - finishedAt: "2026-12-29T10:29:21.818391Z"
        job: cancelled-power-atrqd5mk-2
        message: system 1 of 127.0.0.1:46331 reads Off
        outcome: Succeeded
        startedAt: "2026-12-29T10:29:21.779522Z"
      changed: true
      effect: Stop
      finishedAt: "2026-12-29T10:29:21.818391Z"
      internal:
        jobs: 2
      message: system 1 of 127.0.0.1:46331 reads Off
      name: power
      proves: true
      reachedAt: "2026-12-29T10:29:21.572247Z"
      retries: 1
      source:
        configMaps:
        - fence-method-bmc
        - fence-method-bmc-cancelled
        podTemplate: runners
        secrets:
        - name: secret-fence-method-bmc
          optional: true
        - name: secret-fence-method-bmc-cancelled
          optional: true
      stage: Fence
      startedAt: "2026-12-29T10:29:21.779522Z"
      state: Succeeded
      timeout: 20s
    - action: release
      agent: out-of-service
      attempts:
      - finishedAt: "2026-12-29T10:29:21.864084Z"
        job: cancelled-release-0b8bn4te-2
        message: cancelled is out of service
        outcome: Succeeded
        startedAt: "2026-12-29T10:29:21.818391Z"
      changed: true
      effect: Release
      finishedAt: "2026-12-29T10:29:21.864084Z"
      internal:
        jobs: 2
      message: cancelled is out of service
      name: release
      outputs:
        workloads: ""
      reachedAt: "2026-12-29T10:29:21.818391Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-29T10:29:21.818391Z"
      state: Succeeded
      timeout: 1m0s
      undo: undo
    - action: "on"
      agent: redfish
      attempts:
      - finishedAt: "2026-12-29T10:29:22.089406Z"
        job: cancelled-power-on-51v0r1q6-1
        message: system 1 of 127.0.0.1:46331 reads On
        outcome: Succeeded
        startedAt: "2026-12-29T10:29:22.015137Z"
      changed: true
      effect: Restore
      finishedAt: "2026-12-29T10:29:22.089406Z"
      internal:
        jobs: 1
      message: system 1 of 127.0.0.1:46331 reads On
      name: power-on
      reachedAt: "2026-12-29T10:29:21.864084Z"
      retries: 1
      reverses: power
      source:
        configMaps:
        - fence-method-bmc
        - fence-method-bmc-cancelled
        podTemplate: runners
        secrets:
        - name: secret-fence-method-bmc
          optional: true
        - name: secret-fence-method-bmc-cancelled
          optional: true
      stage: Fence
      startedAt: "2026-12-29T10:29:22.015137Z"
      state: Succeeded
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
    - action: undo
      agent: out-of-service
      effect: Restore
      name: undo/release
      retries: 2
      reverses: release
      source:
        podTemplate: runners
      stage: Undo
      state: Pending
      timeout: 1m0s
    suspectedAt: "2026-12-29T10:29:19.490541Z"
machine: up
node:
  annotations:
    node.alpha.kubernetes.io/ttl: "0"
    nodefence.io/cc-mode-evict: '{"v":1,"holders":[{"fence":"cancelled-13u42","paused":[{"label":"nvidia.com/gpu.deploy.vfio-manager","token":"paused-for-cc-mode-change"}]}]}'
    nodefence.io/cordon: '{"v":1,"holders":[{"fence":"cancelled-13u42","reason":"!node.ready
      || lease.stale","since":"2026-12-29T10:29:21Z"}]}'
    nodefence.io/out-of-service: '{"v":1,"holders":[{"fence":"cancelled-13u42","taintAdded":"2026-12-29T10:29:21Z"}]}'
    volumes.kubernetes.io/controller-managed-attach-detach: "true"
  labels:
    nvidia.com/gpu.deploy.vfio-manager: paused-for-cc-mode-change
  taints:
  - effect: NoExecute
    key: node.kubernetes.io/out-of-service
    timeAdded: "2026-12-29T10:29:21Z"
    value: nodeshutdown
  uid: 60d7c341-990d-4df8-8a5a-3197b54adbd1
  unschedulable: true
then: null
