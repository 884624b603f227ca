fence:
  apiVersion: nodefence.io/v1alpha1
  kind: NodeFence
  metadata:
    name: recovered-km9b1
  spec:
    approved:
    - power
    nodeName: recovered
    nodeUID: 0577fe9b-f8bf-48d6-8f5f-7776d5bf6379
    policyName: stored
    reason: '!node.ready || lease.stale'
    triggered: true
  status:
    conditions:
    - lastTransitionTime: "2026-12-29T10:29:07Z"
      message: ""
      observedGeneration: 2
      reason: Recovered
      status: "True"
      type: Succeeded
    - lastTransitionTime: "2026-12-29T10:29:07Z"
      message: ""
      observedGeneration: 2
      reason: Recovered
      status: "False"
      type: Stalled
    endedAt: "2026-12-29T10:29:12.371863Z"
    internal:
      interrupted: true
      stoppedHeartbeat: 1798540138096483|1798540138|422c7ae7-fa20-4a58-b37d-f58e45c7a385
    lastHeardAt: "2026-12-29T10:28:58.103940Z"
    message: released 9.5s after the last heartbeat; everything is put back
    nodeUID: 0577fe9b-f8bf-48d6-8f5f-7776d5bf6379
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
    - at: "2026-12-29T10:29:07.474337Z"
      by: power
      kind: Observed
      message: system 1 of 127.0.0.1:34837 reads Off
      verified: true
    reason: Recovered
    recoveringAt: "2026-12-29T10:29:11.908038Z"
    releasedAt: "2026-12-29T10:29:07.556453Z"
    returnedAt: "2026-12-29T10:29:09.720165Z"
    startedAt: "2026-12-29T10:29:07.112585Z"
    steps:
    - action: cordon
      agent: cordon
      attempts:
      - finishedAt: "2026-12-29T10:29:07.179224Z"
        job: recovered-cordon-ou9tvfbc-1
        message: recovered is cordoned
        outcome: Succeeded
        startedAt: "2026-12-29T10:29:07.112585Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-29T10:29:07.179224Z"
      internal:
        jobs: 1
      message: recovered is cordoned
      name: cordon
      reachedAt: "2026-12-29T10:29:07.112585Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-29T10:29:07.112585Z"
      state: Succeeded
      timeout: 1m0s
      undo: uncordon
    - action: pause
      agent: cc-mode-evict
      attempts:
      - finishedAt: "2026-12-29T10:29:07.243431Z"
        job: recovered-gpu-2mrvcs94-1
        message: paused vfio-manager
        outcome: Succeeded
        startedAt: "2026-12-29T10:29:07.179224Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-29T10:29:07.243431Z"
      internal:
        jobs: 1
      message: paused vfio-manager
      name: gpu
      reachedAt: "2026-12-29T10:29:07.179224Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-29T10:29:07.179224Z"
      state: Succeeded
      timeout: 1m0s
      undo: restore
    - action: "off"
      agent: redfish
      approval: true
      attempts:
      - finishedAt: "2026-12-29T10:29:07.509886Z"
        job: recovered-power-eshthben-2
        message: system 1 of 127.0.0.1:34837 reads Off
        outcome: Succeeded
        startedAt: "2026-12-29T10:29:07.474337Z"
      changed: true
      effect: Stop
      finishedAt: "2026-12-29T10:29:07.509886Z"
      internal:
        jobs: 2
      message: system 1 of 127.0.0.1:34837 reads Off
      name: power
      proves: true
      reachedAt: "2026-12-29T10:29:07.243431Z"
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
      startedAt: "2026-12-29T10:29:07.474337Z"
      state: Succeeded
      timeout: 20s
    - action: release
      agent: out-of-service
      attempts:
      - finishedAt: "2026-12-29T10:29:07.556453Z"
        job: recovered-release-4jndfeun-2
        message: recovered is out of service
        outcome: Succeeded
        startedAt: "2026-12-29T10:29:07.509886Z"
      changed: true
      effect: Release
      finishedAt: "2026-12-29T10:29:07.556453Z"
      internal:
        jobs: 2
      message: recovered is out of service
      name: release
      outputs:
        workloads: ""
      reachedAt: "2026-12-29T10:29:07.509886Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-29T10:29:07.509886Z"
      state: Succeeded
      timeout: 1m0s
      undo: undo
    - action: "on"
      agent: redfish
      attempts:
      - finishedAt: "2026-12-29T10:29:07.704100Z"
        job: recovered-power-on-uhpqedju-1
        message: system 1 of 127.0.0.1:34837 reads On
        outcome: Succeeded
        startedAt: "2026-12-29T10:29:07.671982Z"
      changed: true
      effect: Restore
      finishedAt: "2026-12-29T10:29:07.704100Z"
      internal:
        jobs: 1
      message: system 1 of 127.0.0.1:34837 reads On
      name: power-on
      reachedAt: "2026-12-29T10:29:07.556453Z"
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
      startedAt: "2026-12-29T10:29:07.671982Z"
      state: Succeeded
      timeout: 20s
    - action: uncordon
      agent: cordon
      attempts:
      - finishedAt: "2026-12-29T10:29:12.371863Z"
        job: recovered-undo-cordon-b8m24f35-1
        message: recovered is uncordoned
        outcome: Succeeded
        startedAt: "2026-12-29T10:29:12.293231Z"
      changed: true
      effect: Restore
      finishedAt: "2026-12-29T10:29:12.371863Z"
      internal:
        jobs: 1
      message: recovered is uncordoned
      name: undo/cordon
      reachedAt: "2026-12-29T10:29:12.073004Z"
      retries: 2
      reverses: cordon
      source:
        podTemplate: runners
      stage: Undo
      startedAt: "2026-12-29T10:29:12.293231Z"
      state: Succeeded
      timeout: 1m0s
    - action: restore
      agent: cc-mode-evict
      attempts:
      - finishedAt: "2026-12-29T10:29:12.073004Z"
        job: recovered-undo-gpu-lmuiusr5-1
        message: lifted our pause of vfio-manager
        outcome: Succeeded
        startedAt: "2026-12-29T10:29:12.017805Z"
      changed: true
      effect: Restore
      finishedAt: "2026-12-29T10:29:12.073004Z"
      internal:
        jobs: 1
      message: lifted our pause of vfio-manager
      name: undo/gpu
      reachedAt: "2026-12-29T10:29:11.908038Z"
      retries: 2
      reverses: gpu
      source:
        podTemplate: runners
      stage: Undo
      startedAt: "2026-12-29T10:29:12.017805Z"
      state: Succeeded
      timeout: 1m0s
    - action: undo
      agent: out-of-service
      attempts:
      - finishedAt: "2026-12-29T10:29:09.898881Z"
        job: recovered-undo-release-arjen4op-1
        message: recovered is back in service
        outcome: Succeeded
        startedAt: "2026-12-29T10:29:09.834297Z"
      changed: true
      effect: Restore
      finishedAt: "2026-12-29T10:29:09.898881Z"
      internal:
        jobs: 1
      message: recovered is back in service
      name: undo/release
      reachedAt: "2026-12-29T10:29:09.720165Z"
      retries: 2
      reverses: release
      source:
        podTemplate: runners
      stage: Undo
      startedAt: "2026-12-29T10:29:09.834297Z"
      state: Succeeded
      timeout: 1m0s
    suspectedAt: "2026-12-29T10:29:05.120406Z"
machine: up
node:
  annotations:
    node.alpha.kubernetes.io/ttl: "0"
    volumes.kubernetes.io/controller-managed-attach-detach: "true"
  labels:
    nvidia.com/gpu.deploy.vfio-manager: "true"
  uid: 0577fe9b-f8bf-48d6-8f5f-7776d5bf6379
then: null
