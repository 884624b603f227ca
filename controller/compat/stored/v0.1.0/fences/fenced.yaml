fence:
  apiVersion: nodefence.io/v1alpha1
  kind: NodeFence
  metadata:
    finalizers:
    - nodefence.io/undo
    name: fenced-ls0ha
  spec:
    approved:
    - power
    nodeName: fenced
    nodeUID: 1b4cb327-a736-4ecd-b561-f0ab52941c7e
    policyName: stored
    reason: '!node.ready || lease.stale'
    triggered: true
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T15:26:05Z"
      message: ""
      observedGeneration: 2
      reason: AwaitingNode
      status: "True"
      type: Succeeded
    - lastTransitionTime: "2026-12-25T15:26:04Z"
      message: ""
      observedGeneration: 2
      reason: AwaitingNode
      status: "False"
      type: Stalled
    internal:
      stoppedHeartbeat: 1798212357865055|1798212357|68074d6b-c356-4d12-8278-dd50982b366c
    lastHeardAt: "2026-12-25T15:25:57.930087Z"
    message: released 7s after the last heartbeat; waiting for the node to return
    nodeUID: 1b4cb327-a736-4ecd-b561-f0ab52941c7e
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
    - at: "2026-12-25T15:26:04.713743Z"
      by: power
      kind: Observed
      message: system 1 of 127.0.0.1:33679 reads Off
      verified: true
    reason: AwaitingNode
    releasedAt: "2026-12-25T15:26:04.967321Z"
    startedAt: "2026-12-25T15:26:03.938294Z"
    steps:
    - action: cordon
      agent: cordon
      attempts:
      - finishedAt: "2026-12-25T15:26:04.031188Z"
        job: fenced-cordon-6uaicf8t-1
        message: fenced is cordoned
        outcome: Succeeded
        startedAt: "2026-12-25T15:26:03.938294Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-25T15:26:04.031188Z"
      internal:
        jobs: 1
      message: fenced is cordoned
      name: cordon
      reachedAt: "2026-12-25T15:26:03.938294Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-25T15:26:03.938294Z"
      state: Succeeded
      timeout: 1m0s
      undo: uncordon
    - action: pause
      agent: cc-mode-evict
      attempts:
      - finishedAt: "2026-12-25T15:26:04.168642Z"
        job: fenced-gpu-bad58djl-1
        message: paused vfio-manager
        outcome: Succeeded
        startedAt: "2026-12-25T15:26:04.031188Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-25T15:26:04.168642Z"
      internal:
        jobs: 1
      message: paused vfio-manager
      name: gpu
      reachedAt: "2026-12-25T15:26:04.031188Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-25T15:26:04.031188Z"
      state: Succeeded
      timeout: 1m0s
      undo: restore
    - action: "off"
      agent: redfish
      approval: true
      attempts:
      - finishedAt: "2026-12-25T15:26:04.837988Z"
        job: fenced-power-hcu0visk-2
        message: system 1 of 127.0.0.1:33679 reads Off
        outcome: Succeeded
        startedAt: "2026-12-25T15:26:04.713743Z"
      changed: true
      effect: Stop
      finishedAt: "2026-12-25T15:26:04.837988Z"
      internal:
        jobs: 2
      message: system 1 of 127.0.0.1:33679 reads Off
      name: power
      proves: true
      reachedAt: "2026-12-25T15:26:04.168642Z"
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
      startedAt: "2026-12-25T15:26:04.713743Z"
      state: Succeeded
      timeout: 20s
    - action: release
      agent: out-of-service
      attempts:
      - finishedAt: "2026-12-25T15:26:04.967321Z"
        job: fenced-release-aq34hjvt-2
        message: fenced is out of service
        outcome: Succeeded
        startedAt: "2026-12-25T15:26:04.837988Z"
      changed: true
      effect: Release
      finishedAt: "2026-12-25T15:26:04.967321Z"
      internal:
        jobs: 2
      message: fenced is out of service
      name: release
      outputs:
        workloads: ""
      reachedAt: "2026-12-25T15:26:04.837988Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-25T15:26:04.837988Z"
      state: Succeeded
      timeout: 1m0s
      undo: undo
    - action: "on"
      agent: redfish
      attempts:
      - finishedAt: "2026-12-25T15:26:05.507899Z"
        job: fenced-power-on-kb4sv3o3-1
        message: system 1 of 127.0.0.1:33679 reads On
        outcome: Succeeded
        startedAt: "2026-12-25T15:26:05.361887Z"
      changed: true
      effect: Restore
      finishedAt: "2026-12-25T15:26:05.507899Z"
      internal:
        jobs: 1
      message: system 1 of 127.0.0.1:33679 reads On
      name: power-on
      reachedAt: "2026-12-25T15:26:04.967321Z"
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
      startedAt: "2026-12-25T15:26:05.361887Z"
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
    suspectedAt: "2026-12-25T15:26:01.959119Z"
machine: up
node:
  annotations:
    node.alpha.kubernetes.io/ttl: "0"
    nodefence.io/cc-mode-evict: '{"v":1,"holders":[{"fence":"fenced-ls0ha","paused":[{"label":"nvidia.com/gpu.deploy.vfio-manager","token":"paused-for-cc-mode-change"}]}]}'
    nodefence.io/cordon: '{"v":1,"holders":[{"fence":"fenced-ls0ha","reason":"!node.ready
      || lease.stale","since":"2026-12-25T15:26:03Z"}]}'
    nodefence.io/out-of-service: '{"v":1,"holders":[{"fence":"fenced-ls0ha","taintAdded":"2026-12-25T15:26:04Z"}]}'
    volumes.kubernetes.io/controller-managed-attach-detach: "true"
  labels:
    nvidia.com/gpu.deploy.vfio-manager: paused-for-cc-mode-change
  taints:
  - effect: NoExecute
    key: node.kubernetes.io/out-of-service
    timeAdded: "2026-12-25T15:26:04Z"
    value: nodeshutdown
  uid: 1b4cb327-a736-4ecd-b561-f0ab52941c7e
  unschedulable: true
then: null
