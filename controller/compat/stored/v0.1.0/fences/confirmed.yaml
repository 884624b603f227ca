fence:
  apiVersion: nodefence.io/v1alpha1
  kind: NodeFence
  metadata:
    finalizers:
    - nodefence.io/undo
    name: confirmed-6gseo
  spec:
    approved:
    - power
    confirm:
      at: "2026-12-29T10:29:33Z"
      by: admin
    nodeName: confirmed
    nodeUID: 9bb6b372-ef5b-42e4-9b1d-5c0c0b8d62ab
    policyName: stored
    reason: '!node.ready || lease.stale'
    triggered: true
  status:
    conditions:
    - lastTransitionTime: "2026-12-29T10:29:33Z"
      message: ""
      observedGeneration: 3
      reason: AwaitingNode
      status: "True"
      type: Succeeded
    - lastTransitionTime: "2026-12-29T10:29:33Z"
      message: ""
      observedGeneration: 3
      reason: AwaitingNode
      status: "False"
      type: Stalled
    confirmation:
      at: "2026-12-29T10:29:33Z"
      by: admin
      seenAt: "2026-12-29T10:29:33.573158Z"
      state: Standing
    internal:
      confirmedHeartbeat: 1798540164049288|1798540164|fef96549-cd69-4c83-8216-dd9a5c1d0a51
      stoppedHeartbeat: 1798540164049288|1798540164|fef96549-cd69-4c83-8216-dd9a5c1d0a51
    lastHeardAt: "2026-12-29T10:29:24.055757Z"
    message: released 9.7s after the last heartbeat; waiting for someone to switch
      the machine on
    nodeUID: 9bb6b372-ef5b-42e4-9b1d-5c0c0b8d62ab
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
    - at: "2026-12-29T10:29:33.573158Z"
      by: admin
      kind: Confirmed
    reason: AwaitingNode
    releasedAt: "2026-12-29T10:29:33.800903Z"
    startedAt: "2026-12-29T10:29:33.062294Z"
    steps:
    - action: cordon
      agent: cordon
      attempts:
      - finishedAt: "2026-12-29T10:29:33.099815Z"
        job: confirmed-cordon-djst8q1u-1
        message: confirmed is cordoned
        outcome: Succeeded
        startedAt: "2026-12-29T10:29:33.062294Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-29T10:29:33.099815Z"
      internal:
        jobs: 1
      message: confirmed is cordoned
      name: cordon
      reachedAt: "2026-12-29T10:29:33.062294Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-29T10:29:33.062294Z"
      state: Succeeded
      timeout: 1m0s
      undo: uncordon
    - action: pause
      agent: cc-mode-evict
      attempts:
      - finishedAt: "2026-12-29T10:29:33.133226Z"
        job: confirmed-gpu-qu23k816-1
        message: paused vfio-manager
        outcome: Succeeded
        startedAt: "2026-12-29T10:29:33.099815Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-29T10:29:33.133226Z"
      internal:
        jobs: 1
      message: paused vfio-manager
      name: gpu
      reachedAt: "2026-12-29T10:29:33.099815Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-29T10:29:33.099815Z"
      state: Succeeded
      timeout: 1m0s
      undo: restore
    - action: "off"
      agent: redfish
      approval: true
      attempts:
      - finishedAt: "2026-12-29T10:29:33.368915Z"
        job: confirmed-power-4gd6rjl2-2
        message: 'cannot reach 127.0.0.1:35947 (EOF): check address, the network path
          to it, and that it has power'
        outcome: Failed
        startedAt: "2026-12-29T10:29:33.345361Z"
      - finishedAt: "2026-12-29T10:29:33.488361Z"
        job: confirmed-power-4gd6rjl2-3
        message: 'cannot reach 127.0.0.1:35947 (EOF): check address, the network path
          to it, and that it has power'
        outcome: Failed
        startedAt: "2026-12-29T10:29:33.473521Z"
      effect: Stop
      failures: 2
      finishedAt: "2026-12-29T10:29:33.488361Z"
      internal:
        jobs: 3
        revision: tbhsflb42m20
      message: 'cannot reach 127.0.0.1:35947 (EOF): check address, the network path
        to it, and that it has power'
      name: power
      proves: true
      reachedAt: "2026-12-29T10:29:33.133226Z"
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
      startedAt: "2026-12-29T10:29:33.345361Z"
      state: Failed
      timeout: 20s
    - action: release
      agent: out-of-service
      attempts:
      - finishedAt: "2026-12-29T10:29:33.800903Z"
        job: confirmed-release-gjndqau4-3
        message: confirmed is out of service
        outcome: Succeeded
        startedAt: "2026-12-29T10:29:33.673757Z"
      changed: true
      effect: Release
      finishedAt: "2026-12-29T10:29:33.800903Z"
      internal:
        jobs: 3
      message: confirmed is out of service
      name: release
      outputs:
        workloads: ""
      reachedAt: "2026-12-29T10:29:33.573158Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-29T10:29:33.673757Z"
      state: Succeeded
      timeout: 1m0s
      undo: undo
    - action: "on"
      agent: redfish
      effect: Restore
      finishedAt: "2026-12-29T10:29:33.800903Z"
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
    suspectedAt: "2026-12-29T10:29:31.063538Z"
machine: up
node:
  annotations:
    node.alpha.kubernetes.io/ttl: "0"
    nodefence.io/cc-mode-evict: '{"v":1,"holders":[{"fence":"confirmed-6gseo","paused":[{"label":"nvidia.com/gpu.deploy.vfio-manager","token":"paused-for-cc-mode-change"}]}]}'
    nodefence.io/cordon: '{"v":1,"holders":[{"fence":"confirmed-6gseo","reason":"!node.ready
      || lease.stale","since":"2026-12-29T10:29:33Z"}]}'
    nodefence.io/out-of-service: '{"v":1,"holders":[{"fence":"confirmed-6gseo","taintAdded":"2026-12-29T10:29:33Z"}]}'
    volumes.kubernetes.io/controller-managed-attach-detach: "true"
  labels:
    nvidia.com/gpu.deploy.vfio-manager: paused-for-cc-mode-change
  taints:
  - effect: NoExecute
    key: node.kubernetes.io/out-of-service
    timeAdded: "2026-12-29T10:29:33Z"
    value: nodeshutdown
  uid: 9bb6b372-ef5b-42e4-9b1d-5c0c0b8d62ab
  unschedulable: true
then: null
