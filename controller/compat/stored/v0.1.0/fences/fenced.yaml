fence:
  apiVersion: nodefence.io/v1alpha1
  kind: NodeFence
  metadata:
    finalizers:
    - nodefence.io/undo
    name: fenced-me3bs
  spec:
    approved:
    - power
    nodeName: fenced
    nodeUID: 85d5ff25-548e-4f01-9b5e-d8018c778d69
    policyName: stored
    reason: '!node.ready || lease.stale'
    triggered: true
  status:
    conditions:
    - lastTransitionTime: "2026-12-29T10:28:45Z"
      message: ""
      observedGeneration: 2
      reason: AwaitingNode
      status: "True"
      type: Succeeded
    - lastTransitionTime: "2026-12-29T10:28:45Z"
      message: ""
      observedGeneration: 2
      reason: AwaitingNode
      status: "False"
      type: Stalled
    internal:
      stoppedHeartbeat: 1798540115984735|1798540115|5481399a-d3e8-4842-855c-26a916d7b37c
    lastHeardAt: "2026-12-29T10:28:36.000860Z"
    message: released 9.5s after the last heartbeat; waiting for the node to return
    nodeUID: 85d5ff25-548e-4f01-9b5e-d8018c778d69
    phase: Fenced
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
    - at: "2026-12-29T10:28:45.423769Z"
      by: power
      kind: Observed
      message: system 1 of 127.0.0.1:43757 reads Off
      verified: true
    reason: AwaitingNode
    releasedAt: "2026-12-29T10:28:45.549425Z"
    startedAt: "2026-12-29T10:28:45.006308Z"
    steps:
    - action: cordon
      agent: cordon
      attempts:
      - finishedAt: "2026-12-29T10:28:45.061142Z"
        job: fenced-cordon-bbfq0fe8-1
        message: fenced is cordoned
        outcome: Succeeded
        startedAt: "2026-12-29T10:28:45.006308Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-29T10:28:45.061142Z"
      internal:
        jobs: 1
      message: fenced is cordoned
      name: cordon
      reachedAt: "2026-12-29T10:28:45.006308Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-29T10:28:45.006308Z"
      state: Succeeded
      timeout: 1m0s
      undo: uncordon
    - action: pause
      agent: cc-mode-evict
      attempts:
      - finishedAt: "2026-12-29T10:28:45.165741Z"
        job: fenced-gpu-0uotoe9j-1
        message: paused vfio-manager
        outcome: Succeeded
        startedAt: "2026-12-29T10:28:45.061142Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-29T10:28:45.165741Z"
      internal:
        jobs: 1
      message: paused vfio-manager
      name: gpu
      reachedAt: "2026-12-29T10:28:45.061142Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-29T10:28:45.061142Z"
      state: Succeeded
      timeout: 1m0s
      undo: restore
    - action: "off"
      agent: redfish
      approval: true
      attempts:
      - finishedAt: "2026-12-29T10:28:45.489212Z"
        job: fenced-power-3eivlhu5-2
        message: system 1 of 127.0.0.1:43757 reads Off
        outcome: Succeeded
        startedAt: "2026-12-29T10:28:45.423769Z"
      changed: true
      effect: Stop
      finishedAt: "2026-12-29T10:28:45.489212Z"
      internal:
        jobs: 2
      message: system 1 of 127.0.0.1:43757 reads Off
      name: power
      proves: true
      reachedAt: "2026-12-29T10:28:45.165741Z"
      retries: 1
      source:
        configMaps:
        - fence-method-bmc
        - fence-method-bmc-fenced
        podTemplate: runners
        secrets:
        - name: secret-fence-method-bmc
          optional: true
        - name: secret-fence-method-bmc-fenced
          optional: true
      stage: Fence
      startedAt: "2026-12-29T10:28:45.423769Z"
      state: Succeeded
      timeout: 20s
    - action: release
      agent: out-of-service
      attempts:
      - finishedAt: "2026-12-29T10:28:45.549425Z"
        job: fenced-release-krkqu65i-2
        message: fenced is out of service
        outcome: Succeeded
        startedAt: "2026-12-29T10:28:45.489212Z"
      changed: true
      effect: Release
      finishedAt: "2026-12-29T10:28:45.549425Z"
      internal:
        jobs: 2
      message: fenced is out of service
      name: release
      outputs:
        workloads: ""
      reachedAt: "2026-12-29T10:28:45.489212Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-29T10:28:45.489212Z"
      state: Succeeded
      timeout: 1m0s
      undo: undo
    - action: "on"
      agent: redfish
      attempts:
      - finishedAt: "2026-12-29T10:28:45.716349Z"
        job: fenced-power-on-knefhrq8-1
        message: system 1 of 127.0.0.1:43757 reads On
        outcome: Succeeded
        startedAt: "2026-12-29T10:28:45.685565Z"
      changed: true
      effect: Restore
      finishedAt: "2026-12-29T10:28:45.716349Z"
      internal:
        jobs: 1
      message: system 1 of 127.0.0.1:43757 reads On
      name: power-on
      reachedAt: "2026-12-29T10:28:45.549425Z"
      retries: 1
      reverses: power
      source:
        configMaps:
        - fence-method-bmc
        - fence-method-bmc-fenced
        podTemplate: runners
        secrets:
        - name: secret-fence-method-bmc
          optional: true
        - name: secret-fence-method-bmc-fenced
          optional: true
      stage: Fence
      startedAt: "2026-12-29T10:28:45.685565Z"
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
    suspectedAt: "2026-12-29T10:28:43.012130Z"
machine: up
node:
  annotations:
    node.alpha.kubernetes.io/ttl: "0"
    nodefence.io/cc-mode-evict: '{"v":1,"holders":[{"fence":"fenced-me3bs","paused":[{"label":"nvidia.com/gpu.deploy.vfio-manager","token":"paused-for-cc-mode-change"}]}]}'
    nodefence.io/cordon: '{"v":1,"holders":[{"fence":"fenced-me3bs","reason":"!node.ready
      || lease.stale","since":"2026-12-29T10:28:45Z"}]}'
    nodefence.io/out-of-service: '{"v":1,"holders":[{"fence":"fenced-me3bs","taintAdded":"2026-12-29T10:28:45Z"}]}'
    volumes.kubernetes.io/controller-managed-attach-detach: "true"
  labels:
    nvidia.com/gpu.deploy.vfio-manager: paused-for-cc-mode-change
  taints:
  - effect: NoExecute
    key: node.kubernetes.io/out-of-service
    timeAdded: "2026-12-29T10:28:45Z"
    value: nodeshutdown
  uid: 85d5ff25-548e-4f01-9b5e-d8018c778d69
  unschedulable: true
then: null
