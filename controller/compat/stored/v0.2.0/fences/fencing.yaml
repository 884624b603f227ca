fence:
  apiVersion: nodefence.io/v1alpha1
  kind: NodeFence
  metadata:
    finalizers:
    - nodefence.io/undo
    name: fencing-gfl3j
  spec:
    approved:
    - power
    nodeName: fencing
    nodeUID: e274e132-ee3c-48b9-9415-0fb6c0d81ba0
    policyName: stored
    reason: '!node.ready || lease.stale'
    triggered: true
  status:
    attempt: 1/2
    conditions:
    - lastTransitionTime: "2026-12-31T13:36:13Z"
      message: ""
      observedGeneration: 2
      reason: Running
      status: Unknown
      type: Succeeded
    - lastTransitionTime: "2026-12-31T13:36:16Z"
      message: ""
      observedGeneration: 2
      reason: Running
      status: "False"
      type: Stalled
    internal:
      attendedAt: "2026-12-31T13:36:16Z"
    lastHeardAt: "2026-12-31T13:36:06.673767Z"
    message: sent off; system 1 of 127.0.0.1:41683 reads PoweringOff
    nodeUID: e274e132-ee3c-48b9-9415-0fb6c0d81ba0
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
    startedAt: "2026-12-31T13:36:15.687384Z"
    step: power
    steps:
    - action: cordon
      agent: cordon
      attempts:
      - finishedAt: "2026-12-31T13:36:15.886747Z"
        job: fencing-cordon-j89kelc4-1
        message: fencing is cordoned
        outcome: Succeeded
        startedAt: "2026-12-31T13:36:15.687384Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-31T13:36:15.886747Z"
      internal:
        answered: true
        jobs: 1
      message: fencing is cordoned
      name: cordon
      reachedAt: "2026-12-31T13:36:15.687384Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-31T13:36:15.687384Z"
      state: Succeeded
      timeout: 1m0s
      undo: uncordon
    - action: pause
      agent: cc-mode-evict
      attempts:
      - finishedAt: "2026-12-31T13:36:16.030116Z"
        job: fencing-gpu-ji09t5rk-1
        message: paused vfio-manager
        outcome: Succeeded
        startedAt: "2026-12-31T13:36:15.886747Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-31T13:36:16.030116Z"
      internal:
        answered: true
        jobs: 1
      message: paused vfio-manager
      name: gpu
      reachedAt: "2026-12-31T13:36:15.886747Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-31T13:36:15.886747Z"
      state: Succeeded
      timeout: 1m0s
      undo: restore
    - action: "off"
      agent: redfish
      approval: true
      attempts:
      - job: fencing-power-vt2u3h6o-2
        startedAt: "2026-12-31T13:36:16.665613Z"
      changed: true
      effect: Stop
      internal:
        answered: true
        jobs: 2
        open:
        - name: fencing-power-vt2u3h6o-2
          permitted: true
      message: sent off; system 1 of 127.0.0.1:41683 reads PoweringOff
      name: power
      outputs:
        login-d3accefc162d: accepted
      proves: true
      reachedAt: "2026-12-31T13:36:16.030116Z"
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
      startedAt: "2026-12-31T13:36:16.665613Z"
      state: Running
      timeout: 20s
    - action: release
      agent: out-of-service
      effect: Release
      internal:
        jobs: 2
        open:
        - name: fencing-release-g7jc73nv-2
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
    suspectedAt: "2026-12-31T13:36:13.702383Z"
    type: Fence
    waits:
    - message: 'power needs approval: run kubectl nodefence approve fencing'
      reason: Approval
      since: "2026-12-31T13:36:16.030116Z"
      until: "2026-12-31T13:36:16.232311Z"
machine: "off"
node:
  annotations:
    node.alpha.kubernetes.io/ttl: "0"
    nodefence.io/cc-mode-evict: '{"v":1,"holders":[{"fence":"fencing-gfl3j","paused":[{"label":"nvidia.com/gpu.deploy.vfio-manager","token":"paused-for-cc-mode-change"}]}]}'
    nodefence.io/cordon: '{"v":1,"holders":[{"fence":"fencing-gfl3j","reason":"!node.ready
      || lease.stale","since":"2026-12-31T13:36:15Z"}]}'
    volumes.kubernetes.io/controller-managed-attach-detach: "true"
  labels:
    nvidia.com/gpu.deploy.vfio-manager: paused-for-cc-mode-change
  uid: e274e132-ee3c-48b9-9415-0fb6c0d81ba0
  unschedulable: true
then:
- "on"
