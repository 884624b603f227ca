fence:
  apiVersion: nodefence.io/v1alpha1
  kind: NodeFence
  metadata:
    finalizers:
    - nodefence.io/undo
    name: confirmed-6hh94
  spec:
    approved:
    - power
    confirm:
      at: "2026-12-31T13:37:38Z"
      by: admin
    interventions:
    - at: "2026-12-31T13:37:38Z"
      by: admin
      reason: unplugged
      verb: Confirm
    nodeName: confirmed
    nodeUID: f69c64da-dda8-47ab-b1f1-cc0333191d5f
    policyName: stored
    reason: '!node.ready || lease.stale'
    triggered: true
  status:
    conditions:
    - lastTransitionTime: "2026-12-31T13:37:40Z"
      message: ""
      observedGeneration: 3
      reason: AwaitingNode
      status: "True"
      type: Succeeded
    - lastTransitionTime: "2026-12-31T13:37:40Z"
      message: ""
      observedGeneration: 3
      reason: AwaitingNode
      status: "True"
      type: Stalled
    confirmation:
      at: "2026-12-31T13:37:38Z"
      by: admin
      seenAt: "2026-12-31T13:37:39.218391Z"
      state: Standing
    internal:
      attendedAt: "2026-12-31T13:37:39Z"
      confirmedHeartbeat: 1798724247911086|1798724247|4f8b5248-8def-4ace-9b0c-0c565a00a0b3
      stoppedHeartbeat: 1798724247911086|1798724247|4f8b5248-8def-4ace-9b0c-0c565a00a0b3
    lastHeardAt: "2026-12-31T13:37:27.919907Z"
    message: released 12.2s after the last heartbeat; waiting for someone to switch
      the machine on
    nodeUID: f69c64da-dda8-47ab-b1f1-cc0333191d5f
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
    - at: "2026-12-31T13:37:39.218391Z"
      by: admin
      kind: Confirmed
    reason: AwaitingNode
    releasedAt: "2026-12-31T13:37:40.107466Z"
    startedAt: "2026-12-31T13:37:36.943711Z"
    steps:
    - action: cordon
      agent: cordon
      attempts:
      - finishedAt: "2026-12-31T13:37:37.162103Z"
        job: confirmed-cordon-ilqrgikr-1
        message: confirmed is cordoned
        outcome: Succeeded
        startedAt: "2026-12-31T13:37:36.943711Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-31T13:37:37.162103Z"
      internal:
        answered: true
        jobs: 1
      message: confirmed is cordoned
      name: cordon
      reachedAt: "2026-12-31T13:37:36.943711Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-31T13:37:36.943711Z"
      state: Succeeded
      timeout: 1m0s
      undo: uncordon
    - action: pause
      agent: cc-mode-evict
      attempts:
      - finishedAt: "2026-12-31T13:37:37.326420Z"
        job: confirmed-gpu-c6us4c5k-1
        message: paused vfio-manager
        outcome: Succeeded
        startedAt: "2026-12-31T13:37:37.162103Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-31T13:37:37.326420Z"
      internal:
        answered: true
        jobs: 1
      message: paused vfio-manager
      name: gpu
      reachedAt: "2026-12-31T13:37:37.162103Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-31T13:37:37.162103Z"
      state: Succeeded
      timeout: 1m0s
      undo: restore
    - action: "off"
      agent: redfish
      approval: true
      attempts:
      - finishedAt: "2026-12-31T13:37:37.977759Z"
        job: confirmed-power-6k228mf3-2
        message: 'cannot reach 127.0.0.1:45559 (EOF): check address, the network path
          to it, and that it has power'
        outcome: Failed
        startedAt: "2026-12-31T13:37:37.902997Z"
      - finishedAt: "2026-12-31T13:37:38.718376Z"
        job: confirmed-power-6k228mf3-3
        message: 'cannot reach 127.0.0.1:45559 (EOF): check address, the network path
          to it, and that it has power'
        outcome: Failed
        startedAt: "2026-12-31T13:37:38.520294Z"
      effect: Stop
      failures: 2
      finishedAt: "2026-12-31T13:37:38.718376Z"
      internal:
        jobs: 3
        probeError: 'cannot reach 127.0.0.1:45559 (EOF): check address, the network
          path to it, and that it has power'
        resumes: true
        revision: pke4aepm4gf7
        until: "2026-12-31T13:47:38Z"
      message: 'cannot reach 127.0.0.1:45559 (EOF): check address, the network path
        to it, and that it has power'
      name: power
      proves: true
      reachedAt: "2026-12-31T13:37:37.326420Z"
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
      startedAt: "2026-12-31T13:37:37.902997Z"
      state: Failed
      timeout: 20s
    - action: release
      agent: out-of-service
      attempts:
      - finishedAt: "2026-12-31T13:37:40.107466Z"
        job: confirmed-release-93pqlsup-3
        message: confirmed is out of service
        outcome: Succeeded
        startedAt: "2026-12-31T13:37:39.898861Z"
      changed: true
      effect: Release
      finishedAt: "2026-12-31T13:37:40.107466Z"
      internal:
        answered: true
        jobs: 3
      message: confirmed is out of service
      name: release
      outputs:
        workloads: ""
      reachedAt: "2026-12-31T13:37:39.218391Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-31T13:37:39.898861Z"
      state: Succeeded
      timeout: 1m0s
      undo: undo
    - action: "on"
      agent: redfish
      effect: Restore
      finishedAt: "2026-12-31T13:37:40.107466Z"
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
    suspectedAt: "2026-12-31T13:37:35.002108Z"
    type: Fence
    waits:
    - message: 'power needs approval: run kubectl nodefence approve confirmed'
      reason: Approval
      since: "2026-12-31T13:37:37.326420Z"
      until: "2026-12-31T13:37:37.477293Z"
machine: up
node:
  annotations:
    node.alpha.kubernetes.io/ttl: "0"
    nodefence.io/cc-mode-evict: '{"v":1,"holders":[{"fence":"confirmed-6hh94","paused":[{"label":"nvidia.com/gpu.deploy.vfio-manager","token":"paused-for-cc-mode-change"}]}]}'
    nodefence.io/cordon: '{"v":1,"holders":[{"fence":"confirmed-6hh94","reason":"!node.ready
      || lease.stale","since":"2026-12-31T13:37:37Z"}]}'
    nodefence.io/out-of-service: '{"v":1,"holders":[{"fence":"confirmed-6hh94","taintAdded":"2026-12-31T13:37:39Z"}]}'
    volumes.kubernetes.io/controller-managed-attach-detach: "true"
  labels:
    nvidia.com/gpu.deploy.vfio-manager: paused-for-cc-mode-change
  taints:
  - effect: NoExecute
    key: node.kubernetes.io/out-of-service
    timeAdded: "2026-12-31T13:37:39Z"
    value: nodeshutdown
  uid: f69c64da-dda8-47ab-b1f1-cc0333191d5f
  unschedulable: true
then: null
