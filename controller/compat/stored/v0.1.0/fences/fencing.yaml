fence:
  apiVersion: nodefence.io/v1alpha1
  kind: NodeFence
  metadata:
    finalizers:
    - nodefence.io/undo
    name: fencing-ode5b
  spec:
    approved:
    - power
    nodeName: fencing
    nodeUID: e5f263c1-8d80-458a-af87-217a2540f83a
    policyName: stored
    reason: '!node.ready || lease.stale'
    triggered: true
  status:
    attempt: 1/2
    conditions:
    - lastTransitionTime: "2026-12-29T10:28:22Z"
      message: ""
      observedGeneration: 2
      reason: Running
      status: Unknown
      type: Succeeded
    - lastTransitionTime: "2026-12-29T10:28:25Z"
      message: ""
      observedGeneration: 2
      reason: Running
      status: "False"
      type: Stalled
    lastHeardAt: "2026-12-29T10:28:15.856818Z"
    message: sent off; system 1 of 127.0.0.1:44121 reads PoweringOff
    nodeUID: e5f263c1-8d80-458a-af87-217a2540f83a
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
    startedAt: "2026-12-29T10:28:24.863353Z"
    step: power
    steps:
    - action: cordon
      agent: cordon
      attempts:
      - finishedAt: "2026-12-29T10:28:24.916427Z"
        job: fencing-cordon-hs021ges-1
        message: fencing is cordoned
        outcome: Succeeded
        startedAt: "2026-12-29T10:28:24.863353Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-29T10:28:24.916427Z"
      internal:
        jobs: 1
      message: fencing is cordoned
      name: cordon
      reachedAt: "2026-12-29T10:28:24.863353Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-29T10:28:24.863353Z"
      state: Succeeded
      timeout: 1m0s
      undo: uncordon
    - action: pause
      agent: cc-mode-evict
      attempts:
      - finishedAt: "2026-12-29T10:28:24.959200Z"
        job: fencing-gpu-g0j06ij4-1
        message: paused vfio-manager
        outcome: Succeeded
        startedAt: "2026-12-29T10:28:24.916427Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-29T10:28:24.959200Z"
      internal:
        jobs: 1
      message: paused vfio-manager
      name: gpu
      reachedAt: "2026-12-29T10:28:24.916427Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-29T10:28:24.916427Z"
      state: Succeeded
      timeout: 1m0s
      undo: restore
    - action: "off"
      agent: redfish
      approval: true
      attempts:
      - job: fencing-power-lk0e55r7-2
        startedAt: "2026-12-29T10:28:25.147348Z"
      changed: true
      effect: Stop
      internal:
        jobs: 2
        open:
        - name: fencing-power-lk0e55r7-2
          permitted: true
      message: sent off; system 1 of 127.0.0.1:44121 reads PoweringOff
      name: power
      proves: true
      reachedAt: "2026-12-29T10:28:24.959200Z"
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
      startedAt: "2026-12-29T10:28:25.147348Z"
      state: Running
      timeout: 20s
    - action: release
      agent: out-of-service
      effect: Release
      internal:
        jobs: 2
        open:
        - name: fencing-release-c60reapk-2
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
    suspectedAt: "2026-12-29T10:28:22.865779Z"
machine: "off"
node:
  annotations:
    node.alpha.kubernetes.io/ttl: "0"
    nodefence.io/cc-mode-evict: '{"v":1,"holders":[{"fence":"fencing-ode5b","paused":[{"label":"nvidia.com/gpu.deploy.vfio-manager","token":"paused-for-cc-mode-change"}]}]}'
    nodefence.io/cordon: '{"v":1,"holders":[{"fence":"fencing-ode5b","reason":"!node.ready
      || lease.stale","since":"2026-12-29T10:28:24Z"}]}'
    volumes.kubernetes.io/controller-managed-attach-detach: "true"
  labels:
    nvidia.com/gpu.deploy.vfio-manager: paused-for-cc-mode-change
  uid: e5f263c1-8d80-458a-af87-217a2540f83a
  unschedulable: true
then:
- "on"
