fence:
  apiVersion: nodefence.io/v1alpha1
  kind: NodeFence
  metadata:
    finalizers:
    - nodefence.io/undo
    name: cancelled-jlncu
  spec:
    approved:
    - power
    cancel: true
    nodeName: cancelled
    nodeUID: 28c45a7b-67f1-4b08-a023-cd8c50878522
    policyName: stored
    reason: '!node.ready || lease.stale'
    triggered: true
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T15:26:36Z"
      message: ""
      observedGeneration: 3
      reason: AwaitingNode
      status: "True"
      type: Succeeded
    - lastTransitionTime: "2026-12-25T15:26:34Z"
      message: ""
      observedGeneration: 3
      reason: AwaitingNode
      status: "False"
      type: Stalled
    internal:
      stoppedHeartbeat: 1798212388245201|1798212388|4fa24863-69a2-4477-9375-617600ed2767
    lastHeardAt: "2026-12-25T15:26:28.332472Z"
    message: released 7.2s after the last heartbeat; waiting for the node to return
    nodeUID: 28c45a7b-67f1-4b08-a023-cd8c50878522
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
    - at: "2026-12-25T15:26:35.135102Z"
      by: power
      kind: Observed
      message: system 1 of 127.0.0.1:38169 reads Off
      verified: true
    reason: AwaitingNode
    releasedAt: "2026-12-25T15:26:35.512137Z"
    startedAt: "2026-12-25T15:26:34.343522Z"
    steps:
    - action: cordon
      agent: cordon
      attempts:
      - finishedAt: "2026-12-25T15:26:34.445394Z"
        job: cancelled-cordon-g8h9djan-1
        message: cancelled is cordoned
        outcome: Succeeded
        startedAt: "2026-12-25T15:26:34.343522Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-25T15:26:34.445394Z"
      internal:
        jobs: 1
      message: cancelled is cordoned
      name: cordon
      reachedAt: "2026-12-25T15:26:34.343522Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-25T15:26:34.343522Z"
      state: Succeeded
      timeout: 1m0s
      undo: uncordon
    - action: pause
      agent: cc-mode-evict
      attempts:
      - finishedAt: "2026-12-25T15:26:34.565628Z"
        job: cancelled-gpu-rkilp7o9-1
        message: paused vfio-manager
        outcome: Succeeded
        startedAt: "2026-12-25T15:26:34.445394Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-25T15:26:34.565628Z"
      internal:
        jobs: 1
      message: paused vfio-manager
      name: gpu
      reachedAt: "2026-12-25T15:26:34.445394Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-25T15:26:34.445394Z"
      state: Succeeded
      timeout: 1m0s
      undo: restore
    - action: "off"
      agent: redfish
      approval: true
      attempts:
      - finishedAt: "2026-12-25T15:26:35.296274Z"
        job: cancelled-power-5l01qq1m-2
        message: system 1 of 127.0.0.1:38169 reads Off
        outcome: Succeeded
        startedAt: "2026-12-25T15:26:35.135102Z"
      changed: true
      effect: Stop
      finishedAt: "2026-12-25T15:26:35.296274Z"
      internal:
        jobs: 2
      message: system 1 of 127.0.0.1:38169 reads Off
      name: power
      proves: true
      reachedAt: "2026-12-25T15:26:34.565628Z"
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
      startedAt: "2026-12-25T15:26:35.135102Z"
      state: Succeeded
      timeout: 20s
    - action: release
      agent: out-of-service
      attempts:
      - finishedAt: "2026-12-25T15:26:35.512137Z"
        job: cancelled-release-5iu9pk1e-2
        message: cancelled is out of service
        outcome: Succeeded
        startedAt: "2026-12-25T15:26:35.296274Z"
      changed: true
      effect: Release
      finishedAt: "2026-12-25T15:26:35.512137Z"
      internal:
        jobs: 2
      message: cancelled is out of service
      name: release
      outputs:
        workloads: ""
      reachedAt: "2026-12-25T15:26:35.296274Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-25T15:26:35.296274Z"
      state: Succeeded
      timeout: 1m0s
      undo: undo
    - action: "on"
      agent: redfish
      attempts:
      - finishedAt: "2026-12-25T15:26:36.629855Z"
        job: cancelled-power-on-c58q1hvn-1
        message: system 1 of 127.0.0.1:38169 reads On
        outcome: Succeeded
        startedAt: "2026-12-25T15:26:36.433605Z"
      changed: true
      effect: Restore
      finishedAt: "2026-12-25T15:26:36.629855Z"
      internal:
        jobs: 1
      message: system 1 of 127.0.0.1:38169 reads On
      name: power-on
      reachedAt: "2026-12-25T15:26:35.512137Z"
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
      startedAt: "2026-12-25T15:26:36.433605Z"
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
    suspectedAt: "2026-12-25T15:26:32.350035Z"
machine: up
node:
  annotations:
    node.alpha.kubernetes.io/ttl: "0"
    nodefence.io/cc-mode-evict: '{"v":1,"holders":[{"fence":"cancelled-jlncu","paused":[{"label":"nvidia.com/gpu.deploy.vfio-manager","token":"paused-for-cc-mode-change"}]}]}'
    nodefence.io/cordon: '{"v":1,"holders":[{"fence":"cancelled-jlncu","reason":"!node.ready
      || lease.stale","since":"2026-12-25T15:26:34Z"}]}'
    nodefence.io/out-of-service: '{"v":1,"holders":[{"fence":"cancelled-jlncu","taintAdded":"2026-12-25T15:26:35Z"}]}'
    volumes.kubernetes.io/controller-managed-attach-detach: "true"
  labels:
    nvidia.com/gpu.deploy.vfio-manager: paused-for-cc-mode-change
  taints:
  - effect: NoExecute
    key: node.kubernetes.io/out-of-service
    timeAdded: "2026-12-25T15:26:35Z"
    value: nodeshutdown
  uid: 28c45a7b-67f1-4b08-a023-cd8c50878522
  unschedulable: true
then: null
