fence:
  apiVersion: nodefence.io/v1alpha1
  kind: NodeFence
  metadata:
    finalizers:
    - nodefence.io/undo
    name: fencing-ioand
  spec:
    approved:
    - power
    nodeName: fencing
    nodeUID: 57ec3e41-bbe2-435e-966a-3b78a42d9d13
    policyName: stored
    reason: '!node.ready || lease.stale'
    triggered: true
  status:
    attempt: 1/2
    conditions:
    - lastTransitionTime: "2026-12-25T09:31:24Z"
      message: ""
      observedGeneration: 2
      reason: Running
      status: Unknown
      type: Succeeded
    - lastTransitionTime: "2026-12-25T09:31:27Z"
      message: ""
      observedGeneration: 2
      reason: Running
      status: "False"
      type: Stalled
    lastHeardAt: "2026-12-25T09:31:20.195997Z"
    message: sent off; system 1 of 127.0.0.1:40441 reads PoweringOff
    nodeUID: 57ec3e41-bbe2-435e-966a-3b78a42d9d13
    phase: Fencing
    plan:
      kind: FencePolicy
      name: stored
      recover:
        for: 2s
      trigger:
        for: 2s
        when: '!node.ready || lease.stale'
    reason: Running
    startedAt: "2026-12-25T09:31:26.306375Z"
    step: power
    steps:
    - action: cordon
      agent: cordon
      attempts:
      - finishedAt: "2026-12-25T09:31:26.682030Z"
        job: fencing-cordon-b170p53l-1
        message: fencing is cordoned
        outcome: Succeeded
        startedAt: "2026-12-25T09:31:26.306375Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-25T09:31:26.682030Z"
      jobs: 1
      message: fencing is cordoned
      name: cordon
      reachedAt: "2026-12-25T09:31:26.306375Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-25T09:31:26.306375Z"
      state: Succeeded
      timeout: 1m0s
      undo: uncordon
    - action: pause
      agent: cc-mode-evict
      attempts:
      - finishedAt: "2026-12-25T09:31:27.349268Z"
        job: fencing-gpu-pcuinsin-1
        message: paused vfio-manager
        outcome: Succeeded
        startedAt: "2026-12-25T09:31:26.682030Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-25T09:31:27.349268Z"
      jobs: 1
      message: paused vfio-manager
      name: gpu
      reachedAt: "2026-12-25T09:31:26.682030Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-25T09:31:26.682030Z"
      state: Succeeded
      timeout: 1m0s
      undo: restore
    - action: "off"
      agent: redfish
      approval: true
      attempts:
      - job: fencing-power-bo64ssgl-2
        startedAt: "2026-12-25T09:31:28.660921Z"
      changed: true
      effect: Stop
      jobs: 2
      message: sent off; system 1 of 127.0.0.1:40441 reads PoweringOff
      name: power
      open:
      - name: fencing-power-bo64ssgl-2
        permitted: true
      proves: true
      reachedAt: "2026-12-25T09:31:27.349268Z"
      retries: 1
      source:
        configMaps:
        - fence-method-bmc
        - fence-method-bmc-fencing
        podTemplate: runners
        secrets:
        - name: secret-fence-method-bmc
          optional: true
        - name: secret-fence-method-bmc-fencing
          optional: true
      stage: Fence
      startedAt: "2026-12-25T09:31:28.660921Z"
      state: Running
      timeout: 20s
    - action: release
      agent: out-of-service
      effect: Release
      jobs: 2
      name: release
      open:
      - name: fencing-release-o4s0rudd-2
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
        - fence-method-bmc-fencing
        podTemplate: runners
        secrets:
        - name: secret-fence-method-bmc
          optional: true
        - name: secret-fence-method-bmc-fencing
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
    suspectedAt: "2026-12-25T09:31:24.227938Z"
machine: "off"
node:
  annotations:
    node.alpha.kubernetes.io/ttl: "0"
    nodefence.io/cc-mode-evict: '{"v":1,"holders":[{"fence":"fencing-ioand","paused":[{"label":"nvidia.com/gpu.deploy.vfio-manager","token":"paused-for-cc-mode-change"}]}]}'
    nodefence.io/cordon: '{"v":1,"holders":[{"fence":"fencing-ioand","reason":"!node.ready
      || lease.stale","since":"2026-12-25T09:31:26Z"}]}'
    volumes.kubernetes.io/controller-managed-attach-detach: "true"
  labels:
    nvidia.com/gpu.deploy.vfio-manager: paused-for-cc-mode-change
  uid: 57ec3e41-bbe2-435e-966a-3b78a42d9d13
  unschedulable: true
then:
- "on"
