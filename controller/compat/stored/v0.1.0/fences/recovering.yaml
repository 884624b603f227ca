fence:
  apiVersion: nodefence.io/v1alpha1
  kind: NodeFence
  metadata:
    finalizers:
    - nodefence.io/undo
    name: recovering-1od39
  spec:
    approved:
    - power
    nodeName: recovering
    nodeUID: 6010e3f7-5381-4b97-8d5e-cc001bc0ee02
    policyName: stored
    reason: '!node.ready || lease.stale'
    triggered: true
  status:
    attempt: "1"
    conditions:
    - lastTransitionTime: "2026-12-29T10:28:55Z"
      message: ""
      observedGeneration: 2
      reason: Running
      status: "True"
      type: Succeeded
    - lastTransitionTime: "2026-12-29T10:28:54Z"
      message: ""
      observedGeneration: 2
      reason: Running
      status: "False"
      type: Stalled
    internal:
      interrupted: true
      stoppedHeartbeat: 1798540125741786|1798540125|2f1815da-3f00-4e74-91fb-2c45b53a3dc6
    lastHeardAt: "2026-12-29T10:28:45.749914Z"
    message: running out-of-service undo
    nodeUID: 6010e3f7-5381-4b97-8d5e-cc001bc0ee02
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
    - at: "2026-12-29T10:28:55.296709Z"
      by: power
      kind: Observed
      message: system 1 of 127.0.0.1:36247 reads Off
      verified: true
    reason: Running
    releasedAt: "2026-12-29T10:28:55.587940Z"
    returnedAt: "2026-12-29T10:28:57.962787Z"
    startedAt: "2026-12-29T10:28:54.757591Z"
    step: undo/release
    steps:
    - action: cordon
      agent: cordon
      attempts:
      - finishedAt: "2026-12-29T10:28:54.830785Z"
        job: recovering-cordon-71t36vri-1
        message: recovering is cordoned
        outcome: Succeeded
        startedAt: "2026-12-29T10:28:54.757591Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-29T10:28:54.830785Z"
      internal:
        jobs: 1
      message: recovering is cordoned
      name: cordon
      reachedAt: "2026-12-29T10:28:54.757591Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-29T10:28:54.757591Z"
      state: Succeeded
      timeout: 1m0s
      undo: uncordon
    - action: pause
      agent: cc-mode-evict
      attempts:
      - finishedAt: "2026-12-29T10:28:54.899625Z"
        job: recovering-gpu-7586ropm-1
        message: paused vfio-manager
        outcome: Succeeded
        startedAt: "2026-12-29T10:28:54.830785Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-29T10:28:54.899625Z"
      internal:
        jobs: 1
      message: paused vfio-manager
      name: gpu
      reachedAt: "2026-12-29T10:28:54.830785Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-29T10:28:54.830785Z"
      state: Succeeded
      timeout: 1m0s
      undo: restore
    - action: "off"
      agent: redfish
      approval: true
      attempts:
      - finishedAt: "2026-12-29T10:28:55.444623Z"
        job: recovering-power-r3m4mbbu-2
        message: system 1 of 127.0.0.1:36247 reads Off
        outcome: Succeeded
        startedAt: "2026-12-29T10:28:55.296709Z"
      changed: true
      effect: Stop
      finishedAt: "2026-12-29T10:28:55.444623Z"
      internal:
        jobs: 2
      message: system 1 of 127.0.0.1:36247 reads Off
      name: power
      proves: true
      reachedAt: "2026-12-29T10:28:54.899625Z"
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
      startedAt: "2026-12-29T10:28:55.296709Z"
      state: Succeeded
      timeout: 20s
    - action: release
      agent: out-of-service
      attempts:
      - finishedAt: "2026-12-29T10:28:55.587940Z"
        job: recovering-release-tu8fbfn8-2
        message: recovering is out of service
        outcome: Succeeded
        startedAt: "2026-12-29T10:28:55.444623Z"
      changed: true
      effect: Release
      finishedAt: "2026-12-29T10:28:55.587940Z"
      internal:
        jobs: 2
      message: recovering is out of service
      name: release
      outputs:
        workloads: ""
      reachedAt: "2026-12-29T10:28:55.444623Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-29T10:28:55.444623Z"
      state: Succeeded
      timeout: 1m0s
      undo: undo
    - action: "on"
      agent: redfish
      attempts:
      - finishedAt: "2026-12-29T10:28:55.952436Z"
        job: recovering-power-on-huive5c5-1
        message: system 1 of 127.0.0.1:36247 reads On
        outcome: Succeeded
        startedAt: "2026-12-29T10:28:55.875423Z"
      changed: true
      effect: Restore
      finishedAt: "2026-12-29T10:28:55.952436Z"
      internal:
        jobs: 1
      message: system 1 of 127.0.0.1:36247 reads On
      name: power-on
      reachedAt: "2026-12-29T10:28:55.587940Z"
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
      startedAt: "2026-12-29T10:28:55.875423Z"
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
        - name: recovering-undo-release-d60o8tu9-1
          permitted: true
      name: undo/release
      reachedAt: "2026-12-29T10:28:57.962787Z"
      retries: 2
      reverses: release
      source:
        podTemplate: runners
      stage: Undo
      state: Pending
      timeout: 1m0s
    suspectedAt: "2026-12-29T10:28:52.774215Z"
machine: up
node:
  annotations:
    node.alpha.kubernetes.io/ttl: "0"
    nodefence.io/cc-mode-evict: '{"v":1,"holders":[{"fence":"recovering-1od39","paused":[{"label":"nvidia.com/gpu.deploy.vfio-manager","token":"paused-for-cc-mode-change"}]}]}'
    nodefence.io/cordon: '{"v":1,"holders":[{"fence":"recovering-1od39","reason":"!node.ready
      || lease.stale","since":"2026-12-29T10:28:54Z"}]}'
    volumes.kubernetes.io/controller-managed-attach-detach: "true"
  labels:
    nvidia.com/gpu.deploy.vfio-manager: paused-for-cc-mode-change
  uid: 6010e3f7-5381-4b97-8d5e-cc001bc0ee02
  unschedulable: true
then: null
