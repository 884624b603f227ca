fence:
  apiVersion: nodefence.io/v1alpha1
  kind: NodeFence
  metadata:
    finalizers:
    - nodefence.io/undo
    name: fenced-pupi0
  spec:
    approved:
    - power
    nodeName: fenced
    nodeUID: 7c265162-2f12-4915-a2dd-75d964256236
    policyName: stored
    reason: '!node.ready || lease.stale'
    triggered: true
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T09:31:53Z"
      message: ""
      observedGeneration: 2
      reason: AwaitingNode
      status: "True"
      type: Succeeded
    - lastTransitionTime: "2026-12-25T09:31:49Z"
      message: ""
      observedGeneration: 2
      reason: AwaitingNode
      status: "False"
      type: Stalled
    lastHeardAt: "2026-12-25T09:31:41.903521Z"
    message: released 9.9s after the last heartbeat; waiting for the node to return
    nodeUID: 7c265162-2f12-4915-a2dd-75d964256236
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
    - at: "2026-12-25T09:31:51.141500Z"
      by: power
      kind: Observed
      message: system 1 of 127.0.0.1:45435 reads Off
      verified: true
    reason: AwaitingNode
    releasedAt: "2026-12-25T09:31:51.766127Z"
    startedAt: "2026-12-25T09:31:47.941745Z"
    steps:
    - action: cordon
      agent: cordon
      attempts:
      - finishedAt: "2026-12-25T09:31:48.172286Z"
        job: fenced-cordon-r3h4fs6t-1
        message: fenced is cordoned
        outcome: Succeeded
        startedAt: "2026-12-25T09:31:47.941745Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-25T09:31:48.172286Z"
      jobs: 1
      message: fenced is cordoned
      name: cordon
      reachedAt: "2026-12-25T09:31:47.941745Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-25T09:31:47.941745Z"
      state: Succeeded
      timeout: 1m0s
      undo: uncordon
    - action: pause
      agent: cc-mode-evict
      attempts:
      - finishedAt: "2026-12-25T09:31:48.957802Z"
        job: fenced-gpu-eevldc05-1
        message: paused vfio-manager
        outcome: Succeeded
        startedAt: "2026-12-25T09:31:48.172286Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-25T09:31:48.957802Z"
      jobs: 1
      message: paused vfio-manager
      name: gpu
      reachedAt: "2026-12-25T09:31:48.172286Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-25T09:31:48.172286Z"
      state: Succeeded
      timeout: 1m0s
      undo: restore
    - action: "off"
      agent: redfish
      approval: true
      attempts:
      - finishedAt: "2026-12-25T09:31:51.546683Z"
        job: fenced-power-bs7mf6n8-2
        message: system 1 of 127.0.0.1:45435 reads Off
        outcome: Succeeded
        startedAt: "2026-12-25T09:31:51.141500Z"
      changed: true
      effect: Stop
      finishedAt: "2026-12-25T09:31:51.546683Z"
      jobs: 2
      message: system 1 of 127.0.0.1:45435 reads Off
      name: power
      proves: true
      reachedAt: "2026-12-25T09:31:48.957802Z"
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
      startedAt: "2026-12-25T09:31:51.141500Z"
      state: Succeeded
      timeout: 20s
    - action: release
      agent: out-of-service
      attempts:
      - finishedAt: "2026-12-25T09:31:51.766127Z"
        job: fenced-release-kq4u3dj7-2
        message: fenced is out of service
        outcome: Succeeded
        startedAt: "2026-12-25T09:31:51.546683Z"
      changed: true
      effect: Release
      finishedAt: "2026-12-25T09:31:51.766127Z"
      jobs: 2
      message: fenced is out of service
      name: release
      outputs:
        workloads: ""
      reachedAt: "2026-12-25T09:31:51.546683Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-25T09:31:51.546683Z"
      state: Succeeded
      timeout: 1m0s
      undo: undo
    - action: "on"
      agent: redfish
      attempts:
      - finishedAt: "2026-12-25T09:31:53.045399Z"
        job: fenced-power-on-425qmeg9-1
        message: system 1 of 127.0.0.1:45435 reads On
        outcome: Succeeded
        startedAt: "2026-12-25T09:31:52.428150Z"
      changed: true
      effect: Restore
      finishedAt: "2026-12-25T09:31:53.045399Z"
      jobs: 1
      message: system 1 of 127.0.0.1:45435 reads On
      name: power-on
      reachedAt: "2026-12-25T09:31:51.766127Z"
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
      startedAt: "2026-12-25T09:31:52.428150Z"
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
    stoppedHeartbeat: 1798191101891066|1798191101|a7f2c0ae-a6a2-4b01-a0cb-48c7c576ffd4
    suspectedAt: "2026-12-25T09:31:45.934901Z"
machine: up
node:
  annotations:
    node.alpha.kubernetes.io/ttl: "0"
    nodefence.io/cc-mode-evict: '{"v":1,"holders":[{"fence":"fenced-pupi0","paused":[{"label":"nvidia.com/gpu.deploy.vfio-manager","token":"paused-for-cc-mode-change"}]}]}'
    nodefence.io/cordon: '{"v":1,"holders":[{"fence":"fenced-pupi0","reason":"!node.ready
      || lease.stale","since":"2026-12-25T09:31:48Z"}]}'
    nodefence.io/out-of-service: '{"v":1,"holders":[{"fence":"fenced-pupi0","taintAdded":"2026-12-25T09:31:51Z"}]}'
    volumes.kubernetes.io/controller-managed-attach-detach: "true"
  labels:
    nvidia.com/gpu.deploy.vfio-manager: paused-for-cc-mode-change
  taints:
  - effect: NoExecute
    key: node.kubernetes.io/out-of-service
    timeAdded: "2026-12-25T09:31:51Z"
    value: nodeshutdown
  uid: 7c265162-2f12-4915-a2dd-75d964256236
  unschedulable: true
then: null
