fence:
  apiVersion: nodefence.io/v1alpha1
  kind: NodeFence
  metadata:
    finalizers:
    - nodefence.io/undo
    name: cancelled-i4snv
  spec:
    approved:
    - power
    cancel: true
    nodeName: cancelled
    nodeUID: 7981aebd-7c5a-47bf-bdd3-468a32a162c5
    policyName: stored
    reason: '!node.ready || lease.stale'
    triggered: true
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T09:32:53Z"
      message: ""
      observedGeneration: 3
      reason: AwaitingNode
      status: "True"
      type: Succeeded
    - lastTransitionTime: "2026-12-25T09:32:46Z"
      message: ""
      observedGeneration: 3
      reason: AwaitingNode
      status: "False"
      type: Stalled
    lastHeardAt: "2026-12-25T09:32:36.929686Z"
    message: released 13s after the last heartbeat; waiting for the node to return
    nodeUID: 7981aebd-7c5a-47bf-bdd3-468a32a162c5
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
    - at: "2026-12-25T09:32:48.361320Z"
      by: power
      kind: Observed
      message: system 1 of 127.0.0.1:44235 reads Off
      verified: true
    reason: AwaitingNode
    releasedAt: "2026-12-25T09:32:49.938993Z"
    startedAt: "2026-12-25T09:32:43.185803Z"
    steps:
    - action: cordon
      agent: cordon
      attempts:
      - finishedAt: "2026-12-25T09:32:44.267393Z"
        job: cancelled-cordon-0f9vd9ea-1
        message: cancelled is cordoned
        outcome: Succeeded
        startedAt: "2026-12-25T09:32:43.185803Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-25T09:32:44.267393Z"
      jobs: 1
      message: cancelled is cordoned
      name: cordon
      reachedAt: "2026-12-25T09:32:43.185803Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-25T09:32:43.185803Z"
      state: Succeeded
      timeout: 1m0s
      undo: uncordon
    - action: pause
      agent: cc-mode-evict
      attempts:
      - finishedAt: "2026-12-25T09:32:46.083997Z"
        job: cancelled-gpu-gd29oqll-1
        message: paused vfio-manager
        outcome: Succeeded
        startedAt: "2026-12-25T09:32:44.267393Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-25T09:32:46.083997Z"
      jobs: 1
      message: paused vfio-manager
      name: gpu
      reachedAt: "2026-12-25T09:32:44.267393Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-25T09:32:44.267393Z"
      state: Succeeded
      timeout: 1m0s
      undo: restore
    - action: "off"
      agent: redfish
      approval: true
      attempts:
      - finishedAt: "2026-12-25T09:32:49.006450Z"
        job: cancelled-power-6e6jmlf3-2
        message: system 1 of 127.0.0.1:44235 reads Off
        outcome: Succeeded
        startedAt: "2026-12-25T09:32:48.361320Z"
      changed: true
      effect: Stop
      finishedAt: "2026-12-25T09:32:49.006450Z"
      jobs: 2
      message: system 1 of 127.0.0.1:44235 reads Off
      name: power
      proves: true
      reachedAt: "2026-12-25T09:32:46.083997Z"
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
      startedAt: "2026-12-25T09:32:48.361320Z"
      state: Succeeded
      timeout: 20s
    - action: release
      agent: out-of-service
      attempts:
      - finishedAt: "2026-12-25T09:32:49.938993Z"
        job: cancelled-release-5gd5lsan-2
        message: cancelled is out of service
        outcome: Succeeded
        startedAt: "2026-12-25T09:32:49.006450Z"
      changed: true
      effect: Release
      finishedAt: "2026-12-25T09:32:49.938993Z"
      jobs: 2
      message: cancelled is out of service
      name: release
      outputs:
        workloads: ""
      reachedAt: "2026-12-25T09:32:49.006450Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-25T09:32:49.006450Z"
      state: Succeeded
      timeout: 1m0s
      undo: undo
    - action: "on"
      agent: redfish
      attempts:
      - finishedAt: "2026-12-25T09:32:53.434213Z"
        job: cancelled-power-on-bi0ummdh-1
        message: system 1 of 127.0.0.1:44235 reads On
        outcome: Succeeded
        startedAt: "2026-12-25T09:32:51.773183Z"
      changed: true
      effect: Restore
      finishedAt: "2026-12-25T09:32:53.434213Z"
      jobs: 1
      message: system 1 of 127.0.0.1:44235 reads On
      name: power-on
      reachedAt: "2026-12-25T09:32:49.938993Z"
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
      startedAt: "2026-12-25T09:32:51.773183Z"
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
    stoppedHeartbeat: 1798191156875149|1798191156|972672f6-64da-46f8-ae06-a9c85c88d5bd
    suspectedAt: "2026-12-25T09:32:40.989643Z"
machine: up
node:
  annotations:
    node.alpha.kubernetes.io/ttl: "0"
    nodefence.io/cc-mode-evict: '{"v":1,"holders":[{"fence":"cancelled-i4snv","paused":[{"label":"nvidia.com/gpu.deploy.vfio-manager","token":"paused-for-cc-mode-change"}]}]}'
    nodefence.io/cordon: '{"v":1,"holders":[{"fence":"cancelled-i4snv","reason":"!node.ready
      || lease.stale","since":"2026-12-25T09:32:43Z"}]}'
    nodefence.io/out-of-service: '{"v":1,"holders":[{"fence":"cancelled-i4snv","taintAdded":"2026-12-25T09:32:49Z"}]}'
    volumes.kubernetes.io/controller-managed-attach-detach: "true"
  labels:
    nvidia.com/gpu.deploy.vfio-manager: paused-for-cc-mode-change
  taints:
  - effect: NoExecute
    key: node.kubernetes.io/out-of-service
    timeAdded: "2026-12-25T09:32:49Z"
    value: nodeshutdown
  uid: 7981aebd-7c5a-47bf-bdd3-468a32a162c5
  unschedulable: true
then: null
