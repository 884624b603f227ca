fence:
  apiVersion: nodefence.io/v1alpha1
  kind: NodeFence
  metadata:
    finalizers:
    - nodefence.io/undo
    name: held-rtb9f
  spec:
    nodeName: held
    nodeUID: 7c5ba0eb-74eb-4652-bcf8-57bc6bd7c97a
    policyName: stored
    reason: '!node.ready || lease.stale'
    triggered: true
  status:
    attempt: 1/2
    conditions:
    - lastTransitionTime: "2026-12-25T15:25:40Z"
      message: ""
      observedGeneration: 1
      reason: Approval
      status: Unknown
      type: Succeeded
    - lastTransitionTime: "2026-12-25T15:25:42Z"
      message: ""
      observedGeneration: 1
      reason: Approval
      status: "True"
      type: Stalled
    lastHeardAt: "2026-12-25T15:25:36.454875Z"
    message: 'power needs approval: run kubectl nodefence approve held'
    nodeUID: 7c5ba0eb-74eb-4652-bcf8-57bc6bd7c97a
    phase: Held
    plan:
      kind: FencePolicy
      name: stored
      recover:
        for: 2s
      trigger:
        for: 2s
        when: '!node.ready || lease.stale'
    reason: Approval
    startedAt: "2026-12-25T15:25:42.462856Z"
    step: power
    steps:
    - action: cordon
      agent: cordon
      attempts:
      - finishedAt: "2026-12-25T15:25:42.553348Z"
        job: held-cordon-s54fi4f1-1
        message: held is cordoned
        outcome: Succeeded
        startedAt: "2026-12-25T15:25:42.462856Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-25T15:25:42.553348Z"
      internal:
        jobs: 1
      message: held is cordoned
      name: cordon
      reachedAt: "2026-12-25T15:25:42.462856Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-25T15:25:42.462856Z"
      state: Succeeded
      timeout: 1m0s
      undo: uncordon
    - action: pause
      agent: cc-mode-evict
      attempts:
      - finishedAt: "2026-12-25T15:25:42.644388Z"
        job: held-gpu-dkcthmg9-1
        message: paused vfio-manager
        outcome: Succeeded
        startedAt: "2026-12-25T15:25:42.553348Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-25T15:25:42.644388Z"
      internal:
        jobs: 1
      message: paused vfio-manager
      name: gpu
      reachedAt: "2026-12-25T15:25:42.553348Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-25T15:25:42.553348Z"
      state: Succeeded
      timeout: 1m0s
      undo: restore
    - action: "off"
      agent: redfish
      approval: true
      effect: Stop
      internal:
        jobs: 1
      name: power
      proves: true
      reachedAt: "2026-12-25T15:25:42.644388Z"
      retries: 1
      source:
        configMaps:
        - fence-method-bmc
        - fence-method-bmc-held
        podTemplate: runners
        secrets:
        - name: secret-fence-method-bmc
          optional: true
        - name: secret-fence-method-bmc-held
          optional: true
      stage: Fence
      state: Pending
      timeout: 20s
    - action: release
      agent: out-of-service
      effect: Release
      internal:
        jobs: 1
      name: release
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      state: Pending
      timeout: 1m0s
      undo: undo
    - action: "on"
      agent: redfish
      effect: Restore
      name: power-on
      retries: 1
      reverses: power
      source:
        configMaps:
        - fence-method-bmc
        - fence-method-bmc-held
        podTemplate: runners
        secrets:
        - name: secret-fence-method-bmc
          optional: true
        - name: secret-fence-method-bmc-held
          optional: true
      stage: Fence
      state: Pending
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
    suspectedAt: "2026-12-25T15:25:40.472367Z"
machine: hung
node:
  annotations:
    node.alpha.kubernetes.io/ttl: "0"
    nodefence.io/cc-mode-evict: '{"v":1,"holders":[{"fence":"held-rtb9f","paused":[{"label":"nvidia.com/gpu.deploy.vfio-manager","token":"paused-for-cc-mode-change"}]}]}'
    nodefence.io/cordon: '{"v":1,"holders":[{"fence":"held-rtb9f","reason":"!node.ready
      || lease.stale","since":"2026-12-25T15:25:42Z"}]}'
    volumes.kubernetes.io/controller-managed-attach-detach: "true"
  labels:
    nvidia.com/gpu.deploy.vfio-manager: paused-for-cc-mode-change
  uid: 7c5ba0eb-74eb-4652-bcf8-57bc6bd7c97a
  unschedulable: true
then:
- "off"
- "on"
