fence:
  apiVersion: nodefence.io/v1alpha1
  kind: NodeFence
  metadata:
    finalizers:
    - nodefence.io/undo
    name: cancelled-nb1an
  spec:
    approved:
    - power
    cancel: true
    nodeName: cancelled
    nodeUID: 8f760141-02e4-4de4-a2d7-e81321a5df40
    policyName: stored
    reason: '!node.ready || lease.stale'
    triggered: true
  status:
    conditions:
    - lastTransitionTime: "2026-12-31T13:37:25Z"
      message: ""
      observedGeneration: 3
      reason: AwaitingNode
      status: "True"
      type: Succeeded
    - lastTransitionTime: "2026-12-31T13:37:23Z"
      message: ""
      observedGeneration: 3
      reason: AwaitingNode
      status: "False"
      type: Stalled
    internal:
      attendedAt: "2026-12-31T13:37:25Z"
      stoppedHeartbeat: 1798724233881740|1798724233|c9cd0550-5ec2-45e3-a49d-298462ae4495
    lastHeardAt: "2026-12-31T13:37:13.958532Z"
    message: released 10.3s after the last heartbeat; waiting for the node to return
    nodeUID: 8f760141-02e4-4de4-a2d7-e81321a5df40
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
    - at: "2026-12-31T13:37:23.875464Z"
      by: power
      kind: Observed
      message: system 1 of 127.0.0.1:36253 reads Off
      verified: true
    reason: AwaitingNode
    releasedAt: "2026-12-31T13:37:24.242803Z"
    startedAt: "2026-12-31T13:37:22.986395Z"
    steps:
    - action: cordon
      agent: cordon
      attempts:
      - finishedAt: "2026-12-31T13:37:23.132101Z"
        job: cancelled-cordon-qrgaknu3-1
        message: cancelled is cordoned
        outcome: Succeeded
        startedAt: "2026-12-31T13:37:22.986395Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-31T13:37:23.132101Z"
      internal:
        answered: true
        jobs: 1
      message: cancelled is cordoned
      name: cordon
      reachedAt: "2026-12-31T13:37:22.986395Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-31T13:37:22.986395Z"
      state: Succeeded
      timeout: 1m0s
      undo: uncordon
    - action: pause
      agent: cc-mode-evict
      attempts:
      - finishedAt: "2026-12-31T13:37:23.264696Z"
        job: cancelled-gpu-ginls6p1-1
        message: paused vfio-manager
        outcome: Succeeded
        startedAt: "2026-12-31T13:37:23.132101Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-31T13:37:23.264696Z"
      internal:
        answered: true
        jobs: 1
      message: paused vfio-manager
      name: gpu
      reachedAt: "2026-12-31T13:37:23.132101Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-31T13:37:23.132101Z"
      state: Succeeded
      timeout: 1m0s
      undo: restore
    - action: "off"
      agent: redfish
      approval: true
      attempts:
      - finishedAt: "2026-12-31T13:37:24.035411Z"
        job: cancelled-power-t8c1o2j8-2
        message: system 1 of 127.0.0.1:36253 reads Off
        outcome: Succeeded
        startedAt: "2026-12-31T13:37:23.875464Z"
      changed: true
      effect: Stop
      finishedAt: "2026-12-31T13:37:24.035411Z"
      internal:
        answered: true
        jobs: 2
      message: system 1 of 127.0.0.1:36253 reads Off
      name: power
      outputs:
        login-3e238a5019f9: accepted
      proves: true
      reachedAt: "2026-12-31T13:37:23.264696Z"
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
      startedAt: "2026-12-31T13:37:23.875464Z"
      state: Succeeded
      timeout: 20s
    - action: release
      agent: out-of-service
      attempts:
      - finishedAt: "2026-12-31T13:37:24.242803Z"
        job: cancelled-release-nkdegrnt-2
        message: cancelled is out of service
        outcome: Succeeded
        startedAt: "2026-12-31T13:37:24.035411Z"
      changed: true
      effect: Release
      finishedAt: "2026-12-31T13:37:24.242803Z"
      internal:
        answered: true
        jobs: 2
      message: cancelled is out of service
      name: release
      outputs:
        workloads: ""
      reachedAt: "2026-12-31T13:37:24.035411Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-31T13:37:24.035411Z"
      state: Succeeded
      timeout: 1m0s
      undo: undo
    - action: "on"
      agent: redfish
      attempts:
      - finishedAt: "2026-12-31T13:37:25.042078Z"
        job: cancelled-power-on-3pgdts6d-1
        message: system 1 of 127.0.0.1:36253 reads On
        outcome: Succeeded
        startedAt: "2026-12-31T13:37:24.806356Z"
      changed: true
      effect: Restore
      finishedAt: "2026-12-31T13:37:25.042078Z"
      internal:
        answered: true
        jobs: 1
      message: system 1 of 127.0.0.1:36253 reads On
      name: power-on
      outputs:
        login-3e238a5019f9: accepted
      reachedAt: "2026-12-31T13:37:24.242803Z"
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
      startedAt: "2026-12-31T13:37:24.806356Z"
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
    suspectedAt: "2026-12-31T13:37:20.996307Z"
    type: Fence
    waits:
    - message: 'power needs approval: run kubectl nodefence approve cancelled'
      reason: Approval
      since: "2026-12-31T13:37:23.264696Z"
      until: "2026-12-31T13:37:23.478469Z"
machine: up
node:
  annotations:
    node.alpha.kubernetes.io/ttl: "0"
    nodefence.io/cc-mode-evict: '{"v":1,"holders":[{"fence":"cancelled-nb1an","paused":[{"label":"nvidia.com/gpu.deploy.vfio-manager","token":"paused-for-cc-mode-change"}]}]}'
    nodefence.io/cordon: '{"v":1,"holders":[{"fence":"cancelled-nb1an","reason":"!node.ready
      || lease.stale","since":"2026-12-31T13:37:23Z"}]}'
    nodefence.io/out-of-service: '{"v":1,"holders":[{"fence":"cancelled-nb1an","taintAdded":"2026-12-31T13:37:24Z"}]}'
    volumes.kubernetes.io/controller-managed-attach-detach: "true"
  labels:
    nvidia.com/gpu.deploy.vfio-manager: paused-for-cc-mode-change
  taints:
  - effect: NoExecute
    key: node.kubernetes.io/out-of-service
    timeAdded: "2026-12-31T13:37:24Z"
    value: nodeshutdown
  uid: 8f760141-02e4-4de4-a2d7-e81321a5df40
  unschedulable: true
then: null
