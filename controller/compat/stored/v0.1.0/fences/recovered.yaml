fence:
  apiVersion: nodefence.io/v1alpha1
  kind: NodeFence
  metadata:
    name: recovered-9cf82
  spec:
    approved:
    - power
    nodeName: recovered
    nodeUID: 1bbc737e-d7d0-40cd-9972-6a42354f8215
    policyName: stored
    reason: '!node.ready || lease.stale'
    triggered: true
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T15:26:22Z"
      message: ""
      observedGeneration: 2
      reason: Recovered
      status: "True"
      type: Succeeded
    - lastTransitionTime: "2026-12-25T15:26:21Z"
      message: ""
      observedGeneration: 2
      reason: Recovered
      status: "False"
      type: Stalled
    endedAt: "2026-12-25T15:26:28.054099Z"
    internal:
      interrupted: true
      stoppedHeartbeat: 1798212375401843|1798212375|1de0612d-81c9-45ef-83d0-3bd9171e4283
    lastHeardAt: "2026-12-25T15:26:15.433554Z"
    message: released 6.9s after the last heartbeat; everything is put back
    nodeUID: 1bbc737e-d7d0-40cd-9972-6a42354f8215
    outcome: Recovered
    phase: Recovered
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
    - at: "2026-12-25T15:26:22.098451Z"
      by: power
      kind: Observed
      message: system 1 of 127.0.0.1:41881 reads Off
      verified: true
    reason: Recovered
    recoveringAt: "2026-12-25T15:26:27.264746Z"
    releasedAt: "2026-12-25T15:26:22.382801Z"
    returnedAt: "2026-12-25T15:26:24.829636Z"
    startedAt: "2026-12-25T15:26:21.450375Z"
    steps:
    - action: cordon
      agent: cordon
      attempts:
      - finishedAt: "2026-12-25T15:26:21.545092Z"
        job: recovered-cordon-qpmmkf5a-1
        message: recovered is cordoned
        outcome: Succeeded
        startedAt: "2026-12-25T15:26:21.450375Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-25T15:26:21.545092Z"
      internal:
        jobs: 1
      message: recovered is cordoned
      name: cordon
      reachedAt: "2026-12-25T15:26:21.450375Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-25T15:26:21.450375Z"
      state: Succeeded
      timeout: 1m0s
      undo: uncordon
    - action: pause
      agent: cc-mode-evict
      attempts:
      - finishedAt: "2026-12-25T15:26:21.627115Z"
        job: recovered-gpu-goka9t8n-1
        message: paused vfio-manager
        outcome: Succeeded
        startedAt: "2026-12-25T15:26:21.545092Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-25T15:26:21.627115Z"
      internal:
        jobs: 1
      message: paused vfio-manager
      name: gpu
      reachedAt: "2026-12-25T15:26:21.545092Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-25T15:26:21.545092Z"
      state: Succeeded
      timeout: 1m0s
      undo: restore
    - action: "off"
      agent: redfish
      approval: true
      attempts:
      - finishedAt: "2026-12-25T15:26:22.239102Z"
        job: recovered-power-hegpuofg-2
        message: system 1 of 127.0.0.1:41881 reads Off
        outcome: Succeeded
        startedAt: "2026-12-25T15:26:22.098451Z"
      changed: true
      effect: Stop
      finishedAt: "2026-12-25T15:26:22.239102Z"
      internal:
        jobs: 2
      message: system 1 of 127.0.0.1:41881 reads Off
      name: power
      proves: true
      reachedAt: "2026-12-25T15:26:21.627115Z"
      retries: 1
      source:
        configMaps:
        - fence-method-bmc
        - fence-method-bmc-recovered
        podTemplate: runners
        secrets:
        - name: secret-fence-method-bmc
          optional: true
        - name: secret-fence-method-bmc-recovered
          optional: true
      stage: Fence
      startedAt: "2026-12-25T15:26:22.098451Z"
      state: Succeeded
      timeout: 20s
    - action: release
      agent: out-of-service
      attempts:
      - finishedAt: "2026-12-25T15:26:22.382801Z"
        job: recovered-release-n11e9tph-2
        message: recovered is out of service
        outcome: Succeeded
        startedAt: "2026-12-25T15:26:22.292177Z"
      changed: true
      effect: Release
      finishedAt: "2026-12-25T15:26:22.382801Z"
      internal:
        jobs: 2
      message: recovered is out of service
      name: release
      outputs:
        workloads: ""
      reachedAt: "2026-12-25T15:26:22.239102Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-25T15:26:22.292177Z"
      state: Succeeded
      timeout: 1m0s
      undo: undo
    - action: "on"
      agent: redfish
      attempts:
      - finishedAt: "2026-12-25T15:26:22.792668Z"
        job: recovered-power-on-gvb10sp4-1
        message: system 1 of 127.0.0.1:41881 reads On
        outcome: Succeeded
        startedAt: "2026-12-25T15:26:22.708581Z"
      changed: true
      effect: Restore
      finishedAt: "2026-12-25T15:26:22.792668Z"
      internal:
        jobs: 1
      message: system 1 of 127.0.0.1:41881 reads On
      name: power-on
      reachedAt: "2026-12-25T15:26:22.382801Z"
      retries: 1
      reverses: power
      source:
        configMaps:
        - fence-method-bmc
        - fence-method-bmc-recovered
        podTemplate: runners
        secrets:
        - name: secret-fence-method-bmc
          optional: true
        - name: secret-fence-method-bmc-recovered
          optional: true
      stage: Fence
      startedAt: "2026-12-25T15:26:22.708581Z"
      state: Succeeded
      timeout: 20s
    - action: uncordon
      agent: cordon
      attempts:
      - finishedAt: "2026-12-25T15:26:28.054099Z"
        job: recovered-undo-cordon-bhmb3i66-1
        message: recovered is uncordoned
        outcome: Succeeded
        startedAt: "2026-12-25T15:26:27.889975Z"
      changed: true
      effect: Restore
      finishedAt: "2026-12-25T15:26:28.054099Z"
      internal:
        jobs: 1
      message: recovered is uncordoned
      name: undo/cordon
      reachedAt: "2026-12-25T15:26:27.689993Z"
      retries: 2
      reverses: cordon
      source:
        podTemplate: runners
      stage: Undo
      startedAt: "2026-12-25T15:26:27.889975Z"
      state: Succeeded
      timeout: 1m0s
    - action: restore
      agent: cc-mode-evict
      attempts:
      - finishedAt: "2026-12-25T15:26:27.689993Z"
        job: recovered-undo-gpu-q8tk8o9p-1
        message: lifted our pause of vfio-manager
        outcome: Succeeded
        startedAt: "2026-12-25T15:26:27.551050Z"
      changed: true
      effect: Restore
      finishedAt: "2026-12-25T15:26:27.689993Z"
      internal:
        jobs: 1
      message: lifted our pause of vfio-manager
      name: undo/gpu
      reachedAt: "2026-12-25T15:26:27.264746Z"
      retries: 2
      reverses: gpu
      source:
        podTemplate: runners
      stage: Undo
      startedAt: "2026-12-25T15:26:27.551050Z"
      state: Succeeded
      timeout: 1m0s
    - action: undo
      agent: out-of-service
      attempts:
      - finishedAt: "2026-12-25T15:26:25.255161Z"
        job: recovered-undo-release-quu79hqe-1
        message: recovered is back in service
        outcome: Succeeded
        startedAt: "2026-12-25T15:26:25.128034Z"
      changed: true
      effect: Restore
      finishedAt: "2026-12-25T15:26:25.255161Z"
      internal:
        jobs: 1
      message: recovered is back in service
      name: undo/release
      reachedAt: "2026-12-25T15:26:24.829636Z"
      retries: 2
      reverses: release
      source:
        podTemplate: runners
      stage: Undo
      startedAt: "2026-12-25T15:26:25.128034Z"
      state: Succeeded
      timeout: 1m0s
    suspectedAt: "2026-12-25T15:26:19.456044Z"
machine: up
node:
  annotations:
    node.alpha.kubernetes.io/ttl: "0"
    volumes.kubernetes.io/controller-managed-attach-detach: "true"
  labels:
    nvidia.com/gpu.deploy.vfio-manager: "true"
  uid: 1bbc737e-d7d0-40cd-9972-6a42354f8215
then: null
