fence:
  apiVersion: nodefence.io/v1alpha1
  kind: NodeFence
  metadata:
    finalizers:
    - nodefence.io/undo
    name: recovered-5bffp
  spec:
    approved:
    - power
    nodeName: recovered
    nodeUID: 052def45-77f9-42cc-98e0-6fc1149e1f6c
    policyName: stored
    reason: '!node.ready || lease.stale'
    triggered: true
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T09:32:26Z"
      message: ""
      observedGeneration: 2
      reason: Recovered
      status: "True"
      type: Succeeded
    - lastTransitionTime: "2026-12-25T09:32:20Z"
      message: ""
      observedGeneration: 2
      reason: Recovered
      status: "False"
      type: Stalled
    endedAt: "2026-12-25T09:32:36.426520Z"
    interrupted: true
    lastHeardAt: "2026-12-25T09:32:09.524364Z"
    message: released 15.1s after the last heartbeat; everything is put back
    nodeUID: 052def45-77f9-42cc-98e0-6fc1149e1f6c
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
    - at: "2026-12-25T09:32:22.953050Z"
      by: power
      kind: Observed
      message: system 1 of 127.0.0.1:39925 reads Off
      verified: true
    reason: Recovered
    recoveringAt: "2026-12-25T09:32:32.888456Z"
    releasedAt: "2026-12-25T09:32:24.633816Z"
    returnedAt: "2026-12-25T09:32:28.808555Z"
    startedAt: "2026-12-25T09:32:15.525064Z"
    steps:
    - action: cordon
      agent: cordon
      attempts:
      - finishedAt: "2026-12-25T09:32:17.889005Z"
        job: recovered-cordon-q54v3gc5-1
        message: recovered is cordoned
        outcome: Succeeded
        startedAt: "2026-12-25T09:32:16.286168Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-25T09:32:17.889005Z"
      jobs: 1
      message: recovered is cordoned
      name: cordon
      reachedAt: "2026-12-25T09:32:15.525064Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-25T09:32:16.286168Z"
      state: Succeeded
      timeout: 1m0s
      undo: uncordon
    - action: pause
      agent: cc-mode-evict
      attempts:
      - finishedAt: "2026-12-25T09:32:18.976525Z"
        job: recovered-gpu-4b8ucsjf-1
        message: paused vfio-manager
        outcome: Succeeded
        startedAt: "2026-12-25T09:32:17.889005Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-25T09:32:18.976525Z"
      jobs: 1
      message: paused vfio-manager
      name: gpu
      reachedAt: "2026-12-25T09:32:17.889005Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-25T09:32:17.889005Z"
      state: Succeeded
      timeout: 1m0s
      undo: restore
    - action: "off"
      agent: redfish
      approval: true
      attempts:
      - finishedAt: "2026-12-25T09:32:23.547112Z"
        job: recovered-power-t262ugss-2
        message: system 1 of 127.0.0.1:39925 reads Off
        outcome: Succeeded
        startedAt: "2026-12-25T09:32:22.953050Z"
      changed: true
      effect: Stop
      finishedAt: "2026-12-25T09:32:23.547112Z"
      jobs: 2
      message: system 1 of 127.0.0.1:39925 reads Off
      name: power
      proves: true
      reachedAt: "2026-12-25T09:32:18.976525Z"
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
      startedAt: "2026-12-25T09:32:22.953050Z"
      state: Succeeded
      timeout: 20s
    - action: release
      agent: out-of-service
      attempts:
      - finishedAt: "2026-12-25T09:32:24.633816Z"
        job: recovered-release-mgivrctb-2
        message: recovered is out of service
        outcome: Succeeded
        startedAt: "2026-12-25T09:32:23.547112Z"
      changed: true
      effect: Release
      finishedAt: "2026-12-25T09:32:24.633816Z"
      jobs: 2
      message: recovered is out of service
      name: release
      outputs:
        workloads: ""
      reachedAt: "2026-12-25T09:32:23.547112Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-25T09:32:23.547112Z"
      state: Succeeded
      timeout: 1m0s
      undo: undo
    - action: "on"
      agent: redfish
      attempts:
      - finishedAt: "2026-12-25T09:32:26.613278Z"
        job: recovered-power-on-5vkskurr-1
        message: system 1 of 127.0.0.1:39925 reads On
        outcome: Succeeded
        startedAt: "2026-12-25T09:32:25.703293Z"
      changed: true
      effect: Restore
      finishedAt: "2026-12-25T09:32:26.613278Z"
      jobs: 1
      message: system 1 of 127.0.0.1:39925 reads On
      name: power-on
      reachedAt: "2026-12-25T09:32:24.633816Z"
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
      startedAt: "2026-12-25T09:32:25.703293Z"
      state: Succeeded
      timeout: 20s
    - action: uncordon
      agent: cordon
      attempts:
      - finishedAt: "2026-12-25T09:32:36.426520Z"
        job: recovered-undo-cordon-p2kthh6h-1
        message: recovered is uncordoned
        outcome: Succeeded
        startedAt: "2026-12-25T09:32:35.193207Z"
      changed: true
      effect: Restore
      finishedAt: "2026-12-25T09:32:36.426520Z"
      jobs: 1
      message: recovered is uncordoned
      name: undo/cordon
      reachedAt: "2026-12-25T09:32:34.173831Z"
      retries: 2
      reverses: cordon
      source:
        podTemplate: runners
      stage: Undo
      startedAt: "2026-12-25T09:32:35.193207Z"
      state: Succeeded
      timeout: 1m0s
    - action: restore
      agent: cc-mode-evict
      attempts:
      - finishedAt: "2026-12-25T09:32:34.173831Z"
        job: recovered-undo-gpu-g4jufth7-1
        message: lifted our pause of vfio-manager
        outcome: Succeeded
        startedAt: "2026-12-25T09:32:33.624944Z"
      changed: true
      effect: Restore
      finishedAt: "2026-12-25T09:32:34.173831Z"
      jobs: 1
      message: lifted our pause of vfio-manager
      name: undo/gpu
      reachedAt: "2026-12-25T09:32:32.888456Z"
      retries: 2
      reverses: gpu
      source:
        podTemplate: runners
      stage: Undo
      startedAt: "2026-12-25T09:32:33.624944Z"
      state: Succeeded
      timeout: 1m0s
    - action: undo
      agent: out-of-service
      attempts:
      - finishedAt: "2026-12-25T09:32:30.800679Z"
        job: recovered-undo-release-ntqipo06-1
        message: recovered is back in service
        outcome: Succeeded
        startedAt: "2026-12-25T09:32:30.290831Z"
      changed: true
      effect: Restore
      finishedAt: "2026-12-25T09:32:30.800679Z"
      jobs: 1
      message: recovered is back in service
      name: undo/release
      reachedAt: "2026-12-25T09:32:28.808555Z"
      retries: 2
      reverses: release
      source:
        podTemplate: runners
      stage: Undo
      startedAt: "2026-12-25T09:32:30.290831Z"
      state: Succeeded
      timeout: 1m0s
    stoppedHeartbeat: 1798191129431835|1798191129|e498f10e-4f2e-421e-8e96-281f1157509e
    suspectedAt: "2026-12-25T09:32:13.616719Z"
machine: up
node:
  annotations:
    node.alpha.kubernetes.io/ttl: "0"
    volumes.kubernetes.io/controller-managed-attach-detach: "true"
  labels:
    nvidia.com/gpu.deploy.vfio-manager: "true"
  uid: 052def45-77f9-42cc-98e0-6fc1149e1f6c
then: null
