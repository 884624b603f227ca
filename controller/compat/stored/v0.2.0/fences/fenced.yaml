fence:
  apiVersion: nodefence.io/v1alpha1
  kind: NodeFence
  metadata:
    finalizers:
    - nodefence.io/undo
    name: fenced-ilnfb
  spec:
    approved:
    - power
    nodeName: fenced
    nodeUID: 8e25db40-f0a2-4043-a6ff-d629fdd57695
    policyName: stored
    reason: '!node.ready || lease.stale'
    triggered: true
  status:
    conditions:
    - lastTransitionTime: "2026-12-31T13:36:40Z"
      message: ""
      observedGeneration: 2
      reason: AwaitingNode
      status: "True"
      type: Succeeded
    - lastTransitionTime: "2026-12-31T13:36:38Z"
      message: ""
      observedGeneration: 2
      reason: AwaitingNode
      status: "False"
      type: Stalled
    internal:
      attendedAt: "2026-12-31T13:36:38Z"
      stoppedHeartbeat: 1798724189116421|1798724189|a37be734-16ee-4dc5-81aa-3e14fc102c7f
    lastHeardAt: "2026-12-31T13:36:29.179477Z"
    message: released 10.7s after the last heartbeat; waiting for the node to return
    nodeUID: 8e25db40-f0a2-4043-a6ff-d629fdd57695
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
    - at: "2026-12-31T13:36:39.286329Z"
      by: power
      kind: Observed
      message: system 1 of 127.0.0.1:37765 reads Off
      verified: true
    reason: AwaitingNode
    releasedAt: "2026-12-31T13:36:39.848135Z"
    startedAt: "2026-12-31T13:36:38.218146Z"
    steps:
    - action: cordon
      agent: cordon
      attempts:
      - finishedAt: "2026-12-31T13:36:38.441411Z"
        job: fenced-cordon-8bhpoate-1
        message: fenced is cordoned
        outcome: Succeeded
        startedAt: "2026-12-31T13:36:38.218146Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-31T13:36:38.441411Z"
      internal:
        answered: true
        jobs: 1
      message: fenced is cordoned
      name: cordon
      reachedAt: "2026-12-31T13:36:38.218146Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-31T13:36:38.218146Z"
      state: Succeeded
      timeout: 1m0s
      undo: uncordon
    - action: pause
      agent: cc-mode-evict
      attempts:
      - finishedAt: "2026-12-31T13:36:38.633471Z"
        job: fenced-gpu-uvfn0oma-1
        message: paused vfio-manager
        outcome: Succeeded
        startedAt: "2026-12-31T13:36:38.441411Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-31T13:36:38.633471Z"
      internal:
        answered: true
        jobs: 1
      message: paused vfio-manager
      name: gpu
      reachedAt: "2026-12-31T13:36:38.441411Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-31T13:36:38.441411Z"
      state: Succeeded
      timeout: 1m0s
      undo: restore
    - action: "off"
      agent: redfish
      approval: true
      attempts:
      - finishedAt: "2026-12-31T13:36:39.452614Z"
        job: fenced-power-5ukq7h0o-2
        message: system 1 of 127.0.0.1:37765 reads Off
        outcome: Succeeded
        startedAt: "2026-12-31T13:36:39.286329Z"
      changed: true
      effect: Stop
      finishedAt: "2026-12-31T13:36:39.452614Z"
      internal:
        answered: true
        jobs: 2
      message: system 1 of 127.0.0.1:37765 reads Off
      name: power
      outputs:
        login-6564653b2783: accepted
      proves: true
      reachedAt: "2026-12-31T13:36:38.633471Z"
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
      startedAt: "2026-12-31T13:36:39.286329Z"
      state: Succeeded
      timeout: 20s
    - action: release
      agent: out-of-service
      attempts:
      - finishedAt: "2026-12-31T13:36:39.848135Z"
        job: fenced-release-bptg1c7c-2
        message: fenced is out of service
        outcome: Succeeded
        startedAt: "2026-12-31T13:36:39.452614Z"
      changed: true
      effect: Release
      finishedAt: "2026-12-31T13:36:39.848135Z"
      internal:
        answered: true
        jobs: 2
      message: fenced is out of service
      name: release
      outputs:
        workloads: ""
      reachedAt: "2026-12-31T13:36:39.452614Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-31T13:36:39.452614Z"
      state: Succeeded
      timeout: 1m0s
      undo: undo
    - action: "on"
      agent: redfish
      attempts:
      - finishedAt: "2026-12-31T13:36:40.528858Z"
        job: fenced-power-on-skm7mhsb-1
        message: system 1 of 127.0.0.1:37765 reads On
        outcome: Succeeded
        startedAt: "2026-12-31T13:36:40.444080Z"
      changed: true
      effect: Restore
      finishedAt: "2026-12-31T13:36:40.528858Z"
      internal:
        answered: true
        jobs: 1
      message: system 1 of 127.0.0.1:37765 reads On
      name: power-on
      outputs:
        login-6564653b2783: accepted
      reachedAt: "2026-12-31T13:36:39.848135Z"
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
      startedAt: "2026-12-31T13:36:40.444080Z"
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
    suspectedAt: "2026-12-31T13:36:36.224435Z"
    type: Fence
    waits:
    - message: 'power needs approval: run kubectl nodefence approve fenced'
      reason: Approval
      since: "2026-12-31T13:36:38.633471Z"
      until: "2026-12-31T13:36:38.889758Z"
machine: up
node:
  annotations:
    node.alpha.kubernetes.io/ttl: "0"
    nodefence.io/cc-mode-evict: '{"v":1,"holders":[{"fence":"fenced-ilnfb","paused":[{"label":"nvidia.com/gpu.deploy.vfio-manager","token":"paused-for-cc-mode-change"}]}]}'
    nodefence.io/cordon: '{"v":1,"holders":[{"fence":"fenced-ilnfb","reason":"!node.ready
      || lease.stale","since":"2026-12-31T13:36:38Z"}]}'
    nodefence.io/out-of-service: '{"v":1,"holders":[{"fence":"fenced-ilnfb","taintAdded":"2026-12-31T13:36:39Z"}]}'
    volumes.kubernetes.io/controller-managed-attach-detach: "true"
  labels:
    nvidia.com/gpu.deploy.vfio-manager: paused-for-cc-mode-change
  taints:
  - effect: NoExecute
    key: node.kubernetes.io/out-of-service
    timeAdded: "2026-12-31T13:36:39Z"
    value: nodeshutdown
  uid: 8e25db40-f0a2-4043-a6ff-d629fdd57695
  unschedulable: true
then: null
