fence:
  apiVersion: nodefence.io/v1alpha1
  kind: NodeFence
  metadata:
    finalizers:
    - nodefence.io/undo
    name: confirmed-e5mmm
  spec:
    approved:
    - power
    confirm:
      at: "2026-12-25T15:26:47Z"
      by: admin
    nodeName: confirmed
    nodeUID: c327f5e2-1ba1-49f8-aa45-ea654b0c2161
    policyName: stored
    reason: '!node.ready || lease.stale'
    triggered: true
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T15:26:48Z"
      message: ""
      observedGeneration: 3
      reason: AwaitingNode
      status: "True"
      type: Succeeded
    - lastTransitionTime: "2026-12-25T15:26:47Z"
      message: ""
      observedGeneration: 3
      reason: AwaitingNode
      status: "False"
      type: Stalled
    confirmation:
      at: "2026-12-25T15:26:47Z"
      by: admin
      seenAt: "2026-12-25T15:26:47.692915Z"
      state: Standing
    internal:
      confirmedHeartbeat: 1798212399293817|1798212399|7d6b3d70-4526-49de-b01a-dbc1c680d096
      stoppedHeartbeat: 1798212399293817|1798212399|7d6b3d70-4526-49de-b01a-dbc1c680d096
    lastHeardAt: "2026-12-25T15:26:39.354624Z"
    message: released 9.3s after the last heartbeat; waiting for someone to switch
      the machine on
    nodeUID: c327f5e2-1ba1-49f8-aa45-ea654b0c2161
    phase: Fenced
    plan:
      kind: FencePolicy
      name: stored
      recover:
        for: 2s
      trigger:
        for: 2s
        when: '!node.ready || lease.stale'
    proof: Confirmed
    proofs:
    - at: "2026-12-25T15:26:47.692915Z"
      by: admin
      kind: Confirmed
    reason: AwaitingNode
    releasedAt: "2026-12-25T15:26:48.608604Z"
    startedAt: "2026-12-25T15:26:45.364357Z"
    steps:
    - action: cordon
      agent: cordon
      attempts:
      - finishedAt: "2026-12-25T15:26:45.466477Z"
        job: confirmed-cordon-j64bnqmo-1
        message: confirmed is cordoned
        outcome: Succeeded
        startedAt: "2026-12-25T15:26:45.364357Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-25T15:26:45.466477Z"
      internal:
        jobs: 1
      message: confirmed is cordoned
      name: cordon
      reachedAt: "2026-12-25T15:26:45.364357Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-25T15:26:45.364357Z"
      state: Succeeded
      timeout: 1m0s
      undo: uncordon
    - action: pause
      agent: cc-mode-evict
      attempts:
      - finishedAt: "2026-12-25T15:26:45.589861Z"
        job: confirmed-gpu-rkrm6u6c-1
        message: paused vfio-manager
        outcome: Succeeded
        startedAt: "2026-12-25T15:26:45.466477Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-25T15:26:45.589861Z"
      internal:
        jobs: 1
      message: paused vfio-manager
      name: gpu
      reachedAt: "2026-12-25T15:26:45.466477Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-25T15:26:45.466477Z"
      state: Succeeded
      timeout: 1m0s
      undo: restore
    - action: "off"
      agent: redfish
      approval: true
      attempts:
      - finishedAt: "2026-12-25T15:26:46.494494Z"
        job: confirmed-power-bkldhgl3-2
        message: 'cannot reach 127.0.0.1:40527 (EOF): check address, the network path
          to it, and that it has power'
        outcome: Failed
        startedAt: "2026-12-25T15:26:46.416155Z"
      - finishedAt: "2026-12-25T15:26:47.154762Z"
        job: confirmed-power-bkldhgl3-3
        message: 'cannot reach 127.0.0.1:40527 (EOF): check address, the network path
          to it, and that it has power'
        outcome: Failed
        startedAt: "2026-12-25T15:26:47.038885Z"
      effect: Stop
      failures: 2
      finishedAt: "2026-12-25T15:26:47.154762Z"
      internal:
        jobs: 3
        revision: 97o3hj373vc4
      message: 'cannot reach 127.0.0.1:40527 (EOF): check address, the network path
        to it, and that it has power'
      name: power
      proves: true
      reachedAt: "2026-12-25T15:26:45.589861Z"
      retries: 1
      source:
        configMaps:
        - fence-method-bmc
        - fence-method-bmc-confirmed
        podTemplate: runners
        secrets:
        - name: secret-fence-method-bmc
          optional: true
        - name: secret-fence-method-bmc-confirmed
          optional: true
      stage: Fence
      startedAt: "2026-12-25T15:26:46.416155Z"
      state: Failed
      timeout: 20s
    - action: release
      agent: out-of-service
      attempts:
      - finishedAt: "2026-12-25T15:26:48.608604Z"
        job: confirmed-release-jnri2ea4-3
        message: confirmed is out of service
        outcome: Succeeded
        startedAt: "2026-12-25T15:26:48.481800Z"
      changed: true
      effect: Release
      finishedAt: "2026-12-25T15:26:48.608604Z"
      internal:
        jobs: 3
      message: confirmed is out of service
      name: release
      outputs:
        workloads: ""
      reachedAt: "2026-12-25T15:26:47.692915Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-25T15:26:48.481800Z"
      state: Succeeded
      timeout: 1m0s
      undo: undo
    - action: "on"
      agent: redfish
      effect: Restore
      finishedAt: "2026-12-25T15:26:48.608604Z"
      message: a confirm switches nothing on
      name: power-on
      retries: 1
      reverses: power
      source:
        configMaps:
        - fence-method-bmc
        - fence-method-bmc-confirmed
        podTemplate: runners
        secrets:
        - name: secret-fence-method-bmc
          optional: true
        - name: secret-fence-method-bmc-confirmed
          optional: true
      stage: Fence
      state: Skipped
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
    suspectedAt: "2026-12-25T15:26:43.423201Z"
machine: up
node:
  annotations:
    node.alpha.kubernetes.io/ttl: "0"
    nodefence.io/cc-mode-evict: '{"v":1,"holders":[{"fence":"confirmed-e5mmm","paused":[{"label":"nvidia.com/gpu.deploy.vfio-manager","token":"paused-for-cc-mode-change"}]}]}'
    nodefence.io/cordon: '{"v":1,"holders":[{"fence":"confirmed-e5mmm","reason":"!node.ready
      || lease.stale","since":"2026-12-25T15:26:45Z"}]}'
    nodefence.io/out-of-service: '{"v":1,"holders":[{"fence":"confirmed-e5mmm","taintAdded":"2026-12-25T15:26:48Z"}]}'
    volumes.kubernetes.io/controller-managed-attach-detach: "true"
  labels:
    nvidia.com/gpu.deploy.vfio-manager: paused-for-cc-mode-change
  taints:
  - effect: NoExecute
    key: node.kubernetes.io/out-of-service
    timeAdded: "2026-12-25T15:26:48Z"
    value: nodeshutdown
  uid: c327f5e2-1ba1-49f8-aa45-ea654b0c2161
  unschedulable: true
then: null
