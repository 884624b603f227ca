fence:
  apiVersion: nodefence.io/v1alpha1
  kind: NodeFence
  metadata:
    finalizers:
    - nodefence.io/undo
    name: held-6qb5h
  spec:
    nodeName: held
    nodeUID: cd129a49-bed9-44c4-bdeb-26ebdfb45e92
    policyName: stored
    reason: '!node.ready || lease.stale'
    triggered: true
  status:
    attempt: 1/2
    conditions:
    - lastTransitionTime: "2026-12-31T13:36:04Z"
      message: ""
      observedGeneration: 1
      reason: Approval
      status: Unknown
      type: Succeeded
    - lastTransitionTime: "2026-12-31T13:36:06Z"
      message: ""
      observedGeneration: 1
      reason: Approval
      status: "True"
      type: Stalled
    lastHeardAt: "2026-12-31T13:35:57.010699Z"
    message: 'power needs approval: run kubectl nodefence approve held'
    nodeUID: cd129a49-bed9-44c4-bdeb-26ebdfb45e92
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
    startedAt: "2026-12-31T13:36:06.046925Z"
    step: power
    steps:
    - action: cordon
      agent: cordon
      attempts:
      - finishedAt: "2026-12-31T13:36:06.234083Z"
        job: held-cordon-m78j8bao-1
        message: held is cordoned
        outcome: Succeeded
        startedAt: "2026-12-31T13:36:06.046925Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-31T13:36:06.234083Z"
      internal:
        answered: true
        jobs: 1
      message: held is cordoned
      name: cordon
      reachedAt: "2026-12-31T13:36:06.046925Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-31T13:36:06.046925Z"
      state: Succeeded
      timeout: 1m0s
      undo: uncordon
    - action: pause
      agent: cc-mode-evict
      attempts:
      - finishedAt: "2026-12-31T13:36:06.350979Z"
        job: held-gpu-sfo6ef5d-1
        message: paused vfio-manager
        outcome: Succeeded
        startedAt: "2026-12-31T13:36:06.234083Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-31T13:36:06.350979Z"
      internal:
        answered: true
        jobs: 1
      message: paused vfio-manager
      name: gpu
      reachedAt: "2026-12-31T13:36:06.234083Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-31T13:36:06.234083Z"
      state: Succeeded
      timeout: 1m0s
      undo: restore
    - action: "off"
      agent: redfish
      approval: true
      effect: Stop
      internal:
        answered: true
        jobs: 1
      name: power
      outputs:
        login-e49bc07ed79f: accepted
      proves: true
      reachedAt: "2026-12-31T13:36:06.350979Z"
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
    suspectedAt: "2026-12-31T13:36:04.051190Z"
    type: Fence
    waits:
    - message: 'power needs approval: run kubectl nodefence approve held'
      reason: Approval
      since: "2026-12-31T13:36:06.350979Z"
machine: hung
node:
  annotations:
    node.alpha.kubernetes.io/ttl: "0"
    nodefence.io/cc-mode-evict: '{"v":1,"holders":[{"fence":"held-6qb5h","paused":[{"label":"nvidia.com/gpu.deploy.vfio-manager","token":"paused-for-cc-mode-change"}]}]}'
    nodefence.io/cordon: '{"v":1,"holders":[{"fence":"held-6qb5h","reason":"!node.ready
      || lease.stale","since":"2026-12-31T13:36:06Z"}]}'
    volumes.kubernetes.io/controller-managed-attach-detach: "true"
  labels:
    nvidia.com/gpu.deploy.vfio-manager: paused-for-cc-mode-change
  uid: cd129a49-bed9-44c4-bdeb-26ebdfb45e92
  unschedulable: true
then:
- "off"
- "on"
