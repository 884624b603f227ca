fence:
  apiVersion: nodefence.io/v1alpha1
  kind: NodeFence
  metadata:
    name: recovered-stvad
  spec:
    approved:
    - power
    nodeName: recovered
    nodeUID: 69ddc0e6-ad86-4d8c-9f30-f85b96de90ea
    policyName: stored
    reason: '!node.ready || lease.stale'
    triggered: true
  status:
    conditions:
    - lastTransitionTime: "2026-12-31T13:37:07Z"
      message: ""
      observedGeneration: 2
      reason: Recovered
      status: "True"
      type: Succeeded
    - lastTransitionTime: "2026-12-31T13:37:04Z"
      message: ""
      observedGeneration: 2
      reason: Recovered
      status: "False"
      type: Stalled
    endedAt: "2026-12-31T13:37:13.748041Z"
    internal:
      attendedAt: "2026-12-31T13:37:04Z"
      interrupted: true
      stoppedHeartbeat: 1798724214908370|1798724215|54ff2b3c-8e04-4018-b953-057184748a3d
    lastHeardAt: "2026-12-31T13:36:55.071426Z"
    message: released 11s after the last heartbeat; everything is put back
    nodeUID: 69ddc0e6-ad86-4d8c-9f30-f85b96de90ea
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
    - at: "2026-12-31T13:37:05.620558Z"
      by: power
      kind: Observed
      message: system 1 of 127.0.0.1:37113 reads Off
      verified: true
    reason: Recovered
    recoveringAt: "2026-12-31T13:37:11.851461Z"
    releasedAt: "2026-12-31T13:37:06.108202Z"
    returnedAt: "2026-12-31T13:37:08.965031Z"
    startedAt: "2026-12-31T13:37:04.110835Z"
    steps:
    - action: cordon
      agent: cordon
      attempts:
      - finishedAt: "2026-12-31T13:37:04.392018Z"
        job: recovered-cordon-h14edh25-1
        message: recovered is cordoned
        outcome: Succeeded
        startedAt: "2026-12-31T13:37:04.110835Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-31T13:37:04.392018Z"
      internal:
        answered: true
        jobs: 1
      message: recovered is cordoned
      name: cordon
      reachedAt: "2026-12-31T13:37:04.110835Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-31T13:37:04.110835Z"
      state: Succeeded
      timeout: 1m0s
      undo: uncordon
    - action: pause
      agent: cc-mode-evict
      attempts:
      - finishedAt: "2026-12-31T13:37:04.752998Z"
        job: recovered-gpu-csmmsafe-1
        message: paused vfio-manager
        outcome: Succeeded
        startedAt: "2026-12-31T13:37:04.392018Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-31T13:37:04.752998Z"
      internal:
        answered: true
        jobs: 1
      message: paused vfio-manager
      name: gpu
      reachedAt: "2026-12-31T13:37:04.392018Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-31T13:37:04.392018Z"
      state: Succeeded
      timeout: 1m0s
      undo: restore
    - action: "off"
      agent: redfish
      approval: true
      attempts:
      - finishedAt: "2026-12-31T13:37:05.760744Z"
        job: recovered-power-sppgnq09-2
        message: system 1 of 127.0.0.1:37113 reads Off
        outcome: Succeeded
        startedAt: "2026-12-31T13:37:05.620558Z"
      changed: true
      effect: Stop
      finishedAt: "2026-12-31T13:37:05.760744Z"
      internal:
        answered: true
        jobs: 2
      message: system 1 of 127.0.0.1:37113 reads Off
      name: power
      outputs:
        login-d6149466a0fd: accepted
      proves: true
      reachedAt: "2026-12-31T13:37:04.752998Z"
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
      startedAt: "2026-12-31T13:37:05.620558Z"
      state: Succeeded
      timeout: 20s
    - action: release
      agent: out-of-service
      attempts:
      - finishedAt: "2026-12-31T13:37:06.108202Z"
        job: recovered-release-5o3h4bm4-2
        message: recovered is out of service
        outcome: Succeeded
        startedAt: "2026-12-31T13:37:05.760744Z"
      changed: true
      effect: Release
      finishedAt: "2026-12-31T13:37:06.108202Z"
      internal:
        answered: true
        jobs: 2
      message: recovered is out of service
      name: release
      outputs:
        workloads: ""
      reachedAt: "2026-12-31T13:37:05.760744Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-31T13:37:05.760744Z"
      state: Succeeded
      timeout: 1m0s
      undo: undo
    - action: "on"
      agent: redfish
      attempts:
      - finishedAt: "2026-12-31T13:37:07.067935Z"
        job: recovered-power-on-pd7jmat9-1
        message: system 1 of 127.0.0.1:37113 reads On
        outcome: Succeeded
        startedAt: "2026-12-31T13:37:06.656518Z"
      changed: true
      effect: Restore
      finishedAt: "2026-12-31T13:37:07.067935Z"
      internal:
        answered: true
        jobs: 1
      message: system 1 of 127.0.0.1:37113 reads On
      name: power-on
      outputs:
        login-d6149466a0fd: accepted
      reachedAt: "2026-12-31T13:37:06.108202Z"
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
      startedAt: "2026-12-31T13:37:06.656518Z"
      state: Succeeded
      timeout: 20s
    - action: uncordon
      agent: cordon
      attempts:
      - finishedAt: "2026-12-31T13:37:13.748041Z"
        job: recovered-undo-cordon-f72ofbm4-1
        message: recovered is uncordoned
        outcome: Succeeded
        startedAt: "2026-12-31T13:37:13.585568Z"
      changed: true
      effect: Restore
      finishedAt: "2026-12-31T13:37:13.748041Z"
      internal:
        answered: true
        jobs: 1
      message: recovered is uncordoned
      name: undo/cordon
      reachedAt: "2026-12-31T13:37:12.857795Z"
      retries: 2
      reverses: cordon
      source:
        podTemplate: runners
      stage: Undo
      startedAt: "2026-12-31T13:37:13.585568Z"
      state: Succeeded
      timeout: 1m0s
    - action: restore
      agent: cc-mode-evict
      attempts:
      - finishedAt: "2026-12-31T13:37:12.857795Z"
        job: recovered-undo-gpu-lc054rcq-1
        message: lifted our pause of vfio-manager
        outcome: Succeeded
        startedAt: "2026-12-31T13:37:12.365039Z"
      changed: true
      effect: Restore
      finishedAt: "2026-12-31T13:37:12.857795Z"
      internal:
        answered: true
        jobs: 1
      message: lifted our pause of vfio-manager
      name: undo/gpu
      reachedAt: "2026-12-31T13:37:11.851461Z"
      retries: 2
      reverses: gpu
      source:
        podTemplate: runners
      stage: Undo
      startedAt: "2026-12-31T13:37:12.365039Z"
      state: Succeeded
      timeout: 1m0s
    - action: undo
      agent: out-of-service
      attempts:
      - finishedAt: "2026-12-31T13:37:09.836574Z"
        job: recovered-undo-release-eklu106p-1
        message: recovered is back in service
        outcome: Succeeded
        startedAt: "2026-12-31T13:37:09.413377Z"
      changed: true
      effect: Restore
      finishedAt: "2026-12-31T13:37:09.836574Z"
      internal:
        answered: true
        jobs: 1
      message: recovered is back in service
      name: undo/release
      reachedAt: "2026-12-31T13:37:08.965031Z"
      retries: 2
      reverses: release
      source:
        podTemplate: runners
      stage: Undo
      startedAt: "2026-12-31T13:37:09.413377Z"
      state: Succeeded
      timeout: 1m0s
    suspectedAt: "2026-12-31T13:37:02.163798Z"
    type: Fence
    waits:
    - message: 'power needs approval: run kubectl nodefence approve recovered'
      reason: Approval
      since: "2026-12-31T13:37:04.752998Z"
      until: "2026-12-31T13:37:04.962435Z"
machine: up
node:
  annotations:
    node.alpha.kubernetes.io/ttl: "0"
    volumes.kubernetes.io/controller-managed-attach-detach: "true"
  labels:
    nvidia.com/gpu.deploy.vfio-manager: "true"
  uid: 69ddc0e6-ad86-4d8c-9f30-f85b96de90ea
then: null
