fence:
  apiVersion: nodefence.io/v1alpha1
  kind: NodeFence
  metadata:
    finalizers:
    - nodefence.io/undo
    name: fencing-4fji6
  spec:
    approved:
    - power
    nodeName: fencing
    nodeUID: 4ccb2563-945c-4dc5-aeac-76d095dd773c
    policyName: stored
    reason: '!node.ready || lease.stale'
    triggered: true
  status:
    attempt: 1/2
    conditions:
    - lastTransitionTime: "2026-12-25T15:25:46Z"
      message: ""
      observedGeneration: 2
      reason: Running
      status: Unknown
      type: Succeeded
    - lastTransitionTime: "2026-12-25T15:25:49Z"
      message: ""
      observedGeneration: 2
      reason: Running
      status: "False"
      type: Stalled
    lastHeardAt: "2026-12-25T15:25:42.927175Z"
    message: sent off; system 1 of 127.0.0.1:44703 reads PoweringOff
    nodeUID: 4ccb2563-945c-4dc5-aeac-76d095dd773c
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
    startedAt: "2026-12-25T15:25:48.938433Z"
    step: power
    steps:
    - action: cordon
      agent: cordon
      attempts:
      - finishedAt: "2026-12-25T15:25:49.027228Z"
        job: fencing-cordon-llrv58n1-1
        message: fencing is cordoned
        outcome: Succeeded
        startedAt: "2026-12-25T15:25:48.938433Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-25T15:25:49.027228Z"
      internal:
        jobs: 1
      message: fencing is cordoned
      name: cordon
      reachedAt: "2026-12-25T15:25:48.938433Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-25T15:25:48.938433Z"
      state: Succeeded
      timeout: 1m0s
      undo: uncordon
    - action: pause
      agent: cc-mode-evict
      attempts:
      - finishedAt: "2026-12-25T15:25:49.110449Z"
        job: fencing-gpu-nrdli5h7-1
        message: paused vfio-manager
        outcome: Succeeded
        startedAt: "2026-12-25T15:25:49.027228Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-25T15:25:49.110449Z"
      internal:
        jobs: 1
      message: paused vfio-manager
      name: gpu
      reachedAt: "2026-12-25T15:25:49.027228Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-25T15:25:49.027228Z"
      state: Succeeded
      timeout: 1m0s
      undo: restore
    - action: "off"
      agent: redfish
      approval: true
      attempts:
      - job: fencing-power-c70nilhl-2
        startedAt: "2026-12-25T15:25:49.515276Z"
      changed: true
      effect: Stop
      internal:
        jobs: 2
        open:
        - name: fencing-power-c70nilhl-2
          permitted: true
      message: sent off; system 1 of 127.0.0.1:44703 reads PoweringOff
      name: power
      proves: true
      reachedAt: "2026-12-25T15:25:49.110449Z"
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
      startedAt: "2026-12-25T15:25:49.515276Z"
      state: Running
      timeout: 20s
    - action: release
      agent: out-of-service
      effect: Release
      internal:
        jobs: 2
        open:
        - name: fencing-release-rq7dol0o-2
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
    suspectedAt: "2026-12-25T15:25:46.967442Z"
machine: "off"
node:
  annotations:
    node.alpha.kubernetes.io/ttl: "0"
    nodefence.io/cc-mode-evict: '{"v":1,"holders":[{"fence":"fencing-4fji6","paused":[{"label":"nvidia.com/gpu.deploy.vfio-manager","token":"paused-for-cc-mode-change"}]}]}'
    nodefence.io/cordon: '{"v":1,"holders":[{"fence":"fencing-4fji6","reason":"!node.ready
      || lease.stale","since":"2026-12-25T15:25:48Z"}]}'
    volumes.kubernetes.io/controller-managed-attach-detach: "true"
  labels:
    nvidia.com/gpu.deploy.vfio-manager: paused-for-cc-mode-change
  uid: 4ccb2563-945c-4dc5-aeac-76d095dd773c
  unschedulable: true
then:
- "on"
