fence:
  apiVersion: nodefence.io/v1alpha1
  kind: NodeFence
  metadata:
    finalizers:
    - nodefence.io/undo
    name: recovering-bliod
  spec:
    approved:
    - power
    nodeName: recovering
    nodeUID: 2107ba10-9299-4a3b-b85a-f546c5787565
    policyName: stored
    reason: '!node.ready || lease.stale'
    triggered: true
  status:
    attempt: "1"
    conditions:
    - lastTransitionTime: "2026-12-25T15:26:13Z"
      message: ""
      observedGeneration: 2
      reason: Starting
      status: "True"
      type: Succeeded
    - lastTransitionTime: "2026-12-25T15:26:12Z"
      message: ""
      observedGeneration: 2
      reason: Starting
      status: "False"
      type: Stalled
    internal:
      interrupted: true
      stoppedHeartbeat: 1798212365694263|1798212365|49783a09-0b9d-4f08-a161-26fe58bc60bd
    lastHeardAt: "2026-12-25T15:26:05.729648Z"
    message: starting the Job of undo/release
    nodeUID: 2107ba10-9299-4a3b-b85a-f546c5787565
    phase: Recovering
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
    - at: "2026-12-25T15:26:12.569374Z"
      by: power
      kind: Observed
      message: system 1 of 127.0.0.1:46833 reads Off
      verified: true
    reason: Starting
    releasedAt: "2026-12-25T15:26:12.808007Z"
    returnedAt: "2026-12-25T15:26:15.188848Z"
    startedAt: "2026-12-25T15:26:11.737540Z"
    step: undo/release
    steps:
    - action: cordon
      agent: cordon
      attempts:
      - finishedAt: "2026-12-25T15:26:11.937112Z"
        job: recovering-cordon-qvvh7fb1-1
        message: recovering is cordoned
        outcome: Succeeded
        startedAt: "2026-12-25T15:26:11.737540Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-25T15:26:11.937112Z"
      internal:
        jobs: 1
      message: recovering is cordoned
      name: cordon
      reachedAt: "2026-12-25T15:26:11.737540Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-25T15:26:11.737540Z"
      state: Succeeded
      timeout: 1m0s
      undo: uncordon
    - action: pause
      agent: cc-mode-evict
      attempts:
      - finishedAt: "2026-12-25T15:26:12.061487Z"
        job: recovering-gpu-7vhv09li-1
        message: paused vfio-manager
        outcome: Succeeded
        startedAt: "2026-12-25T15:26:11.937112Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-25T15:26:12.061487Z"
      internal:
        jobs: 1
      message: paused vfio-manager
      name: gpu
      reachedAt: "2026-12-25T15:26:11.937112Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-25T15:26:11.937112Z"
      state: Succeeded
      timeout: 1m0s
      undo: restore
    - action: "off"
      agent: redfish
      approval: true
      attempts:
      - finishedAt: "2026-12-25T15:26:12.679414Z"
        job: recovering-power-iqdgmkdl-2
        message: system 1 of 127.0.0.1:46833 reads Off
        outcome: Succeeded
        startedAt: "2026-12-25T15:26:12.569374Z"
      changed: true
      effect: Stop
      finishedAt: "2026-12-25T15:26:12.679414Z"
      internal:
        jobs: 2
      message: system 1 of 127.0.0.1:46833 reads Off
      name: power
      proves: true
      reachedAt: "2026-12-25T15:26:12.061487Z"
      retries: 1
      source:
        configMaps:
        - fence-method-bmc
        - fence-method-bmc-recovering
        podTemplate: runners
        secrets:
        - name: secret-fence-method-bmc
          optional: true
        - name: secret-fence-method-bmc-recovering
          optional: true
      stage: Fence
      startedAt: "2026-12-25T15:26:12.569374Z"
      state: Succeeded
      timeout: 20s
    - action: release
      agent: out-of-service
      attempts:
      - finishedAt: "2026-12-25T15:26:12.808007Z"
        job: recovering-release-86tf3afm-2
        message: recovering is out of service
        outcome: Succeeded
        startedAt: "2026-12-25T15:26:12.679414Z"
      changed: true
      effect: Release
      finishedAt: "2026-12-25T15:26:12.808007Z"
      internal:
        jobs: 2
      message: recovering is out of service
      name: release
      outputs:
        workloads: ""
      reachedAt: "2026-12-25T15:26:12.679414Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-25T15:26:12.679414Z"
      state: Succeeded
      timeout: 1m0s
      undo: undo
    - action: "on"
      agent: redfish
      attempts:
      - finishedAt: "2026-12-25T15:26:13.203546Z"
        job: recovering-power-on-io3hl1f5-1
        message: system 1 of 127.0.0.1:46833 reads On
        outcome: Succeeded
        startedAt: "2026-12-25T15:26:13.041229Z"
      changed: true
      effect: Restore
      finishedAt: "2026-12-25T15:26:13.203546Z"
      internal:
        jobs: 1
      message: system 1 of 127.0.0.1:46833 reads On
      name: power-on
      reachedAt: "2026-12-25T15:26:12.808007Z"
      retries: 1
      reverses: power
      source:
        configMaps:
        - fence-method-bmc
        - fence-method-bmc-recovering
        podTemplate: runners
        secrets:
        - name: secret-fence-method-bmc
          optional: true
        - name: secret-fence-method-bmc-recovering
          optional: true
      stage: Fence
      startedAt: "2026-12-25T15:26:13.041229Z"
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
      internal:
        jobs: 1
        open:
        - name: recovering-undo-release-1bcctdpt-1
      name: undo/release
      reachedAt: "2026-12-25T15:26:15.188848Z"
      retries: 2
      reverses: release
      source:
        podTemplate: runners
      stage: Undo
      state: Pending
      timeout: 1m0s
    suspectedAt: "2026-12-25T15:26:09.758747Z"
machine: up
node:
  annotations:
    node.alpha.kubernetes.io/ttl: "0"
    nodefence.io/cc-mode-evict: '{"v":1,"holders":[{"fence":"recovering-bliod","paused":[{"label":"nvidia.com/gpu.deploy.vfio-manager","token":"paused-for-cc-mode-change"}]}]}'
    nodefence.io/cordon: '{"v":1,"holders":[{"fence":"recovering-bliod","reason":"!node.ready
      || lease.stale","since":"2026-12-25T15:26:11Z"}]}'
    nodefence.io/out-of-service: '{"v":1,"holders":[{"fence":"recovering-bliod","taintAdded":"2026-12-25T15:26:12Z"}]}'
    volumes.kubernetes.io/controller-managed-attach-detach: "true"
  labels:
    nvidia.com/gpu.deploy.vfio-manager: paused-for-cc-mode-change
  taints:
  - effect: NoExecute
    key: node.kubernetes.io/out-of-service
    timeAdded: "2026-12-25T15:26:12Z"
    value: nodeshutdown
  uid: 2107ba10-9299-4a3b-b85a-f546c5787565
  unschedulable: true
then: null
