fence:
  apiVersion: nodefence.io/v1alpha1
  kind: NodeFence
  metadata:
    finalizers:
    - nodefence.io/undo
    name: expiring-jea6g
  spec:
    nodeName: expiring
    nodeUID: 8cf451b5-acc3-4eaf-a189-e48cffdc4b82
    policyName: fence-config-expiring
    reason: lease.stale
    triggered: true
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T15:26:56Z"
      message: ""
      observedGeneration: 1
      reason: Recovered
      status: "True"
      type: Succeeded
    - lastTransitionTime: "2026-12-25T15:26:52Z"
      message: ""
      observedGeneration: 1
      reason: Recovered
      status: "False"
      type: Stalled
    endedAt: "2026-12-25T15:27:00.379802Z"
    internal:
      interrupted: true
      stoppedHeartbeat: 1798212408758455|1798212408|ab84c854-fbf4-486a-9ca1-90aa10ad4010
    lastHeardAt: "2026-12-25T15:26:48.832134Z"
    message: released 6.8s after the last heartbeat; quarantine stays until 2026-12-25T15:27:53Z
    nodeUID: 8cf451b5-acc3-4eaf-a189-e48cffdc4b82
    outcome: Recovered
    phase: Recovered
    plan:
      kind: ConfigMap
      name: fence-config-expiring
      recover:
        for: 1s
      trigger:
        for: 1s
        when: lease.stale
    proof: Observed
    proofs:
    - at: "2026-12-25T15:26:55.387021Z"
      by: bmc
      kind: Observed
      message: system 1 of 127.0.0.1:40167 reads Off
      verified: true
    reason: Recovered
    recoveringAt: "2026-12-25T15:27:00.379802Z"
    releasedAt: "2026-12-25T15:26:55.626036Z"
    returnedAt: "2026-12-25T15:26:58.105938Z"
    startedAt: "2026-12-25T15:26:53.846666Z"
    steps:
    - action: cordon
      agent: cordon
      attempts:
      - finishedAt: "2026-12-25T15:26:53.949189Z"
        job: expiring-quarantine-47d148ti-1
        message: expiring is cordoned until 2026-12-25T15:27:53Z
        outcome: Succeeded
        startedAt: "2026-12-25T15:26:53.846666Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-25T15:26:53.949189Z"
      internal:
        jobs: 1
      message: expiring is cordoned until 2026-12-25T15:27:53Z
      name: quarantine
      reachedAt: "2026-12-25T15:26:53.846666Z"
      retries: 2
      source:
        configMaps:
        - fence-method-quarantine
        - fence-method-quarantine-expiring
        podTemplate: runners
        secrets:
        - name: secret-fence-method-quarantine
          optional: true
        - name: secret-fence-method-quarantine-expiring
          optional: true
      stage: Isolation
      startedAt: "2026-12-25T15:26:53.846666Z"
      state: Succeeded
      timeout: 1m0s
      undo: uncordon
      undoAt: "2026-12-25T15:27:53.949189Z"
    - action: "off"
      agent: redfish
      attempts:
      - finishedAt: "2026-12-25T15:26:55.072295Z"
        job: expiring-dead-p4qmnl9u-1
        message: 'redfish needs a value for "password": add it to one of the ConfigMaps
          fence-method-dead, fence-method-dead-expiring or the Secrets secret-fence-method-dead,
          secret-fence-method-dead-expiring'
        outcome: Fatal
        startedAt: "2026-12-25T15:26:54.961929Z"
      delay: 1s
      effect: Stop
      failures: 1
      finishedAt: "2026-12-25T15:26:55.072295Z"
      internal:
        jobs: 1
        refused: true
        revision: 3s4l080vqrqn
      message: 'redfish needs a value for "password": add it to one of the ConfigMaps
        fence-method-dead, fence-method-dead-expiring or the Secrets secret-fence-method-dead,
        secret-fence-method-dead-expiring'
      name: dead
      proves: true
      reachedAt: "2026-12-25T15:26:53.949189Z"
      source:
        configMaps:
        - fence-method-dead
        - fence-method-dead-expiring
        podTemplate: runners
        secrets:
        - name: secret-fence-method-dead
          optional: true
        - name: secret-fence-method-dead-expiring
          optional: true
      stage: Fence
      startedAt: "2026-12-25T15:26:54.961929Z"
      state: Failed
      timeout: 1m0s
    - action: "off"
      agent: redfish
      attempts:
      - finishedAt: "2026-12-25T15:26:55.455500Z"
        job: expiring-bmc-80n9dl73-1
        message: system 1 of 127.0.0.1:40167 reads Off
        outcome: Succeeded
        startedAt: "2026-12-25T15:26:55.387021Z"
      changed: true
      effect: Stop
      fallbackFor: dead
      finishedAt: "2026-12-25T15:26:55.455500Z"
      internal:
        jobs: 1
      message: system 1 of 127.0.0.1:40167 reads Off
      name: bmc
      proves: true
      reachedAt: "2026-12-25T15:26:55.072295Z"
      retries: 2
      source:
        configMaps:
        - fence-method-bmc
        - fence-method-bmc-expiring
        podTemplate: runners
        secrets:
        - name: secret-fence-method-bmc
          optional: true
        - name: secret-fence-method-bmc-expiring
          optional: true
      stage: Fence
      startedAt: "2026-12-25T15:26:55.387021Z"
      state: Succeeded
      timeout: 1m0s
    - action: release
      agent: out-of-service
      attempts:
      - finishedAt: "2026-12-25T15:26:55.626036Z"
        job: expiring-out-of-service-06vso5nq-1
        message: expiring is out of service
        outcome: Succeeded
        startedAt: "2026-12-25T15:26:55.455500Z"
      changed: true
      effect: Release
      finishedAt: "2026-12-25T15:26:55.626036Z"
      internal:
        jobs: 1
      message: expiring is out of service
      name: out-of-service
      outputs:
        workloads: ""
      reachedAt: "2026-12-25T15:26:55.455500Z"
      retries: 2
      source:
        configMaps:
        - fence-method-out-of-service
        - fence-method-out-of-service-expiring
        podTemplate: runners
        secrets:
        - name: secret-fence-method-out-of-service
          optional: true
        - name: secret-fence-method-out-of-service-expiring
          optional: true
      stage: Fence
      startedAt: "2026-12-25T15:26:55.455500Z"
      state: Succeeded
      timeout: 1m0s
      undo: undo
    - action: "on"
      agent: redfish
      attempts:
      - finishedAt: "2026-12-25T15:26:56.070601Z"
        job: expiring-bmc-on-ju6ugfsc-1
        message: system 1 of 127.0.0.1:40167 reads On
        outcome: Succeeded
        startedAt: "2026-12-25T15:26:55.961199Z"
      changed: true
      effect: Restore
      finishedAt: "2026-12-25T15:26:56.070601Z"
      internal:
        jobs: 1
      message: system 1 of 127.0.0.1:40167 reads On
      name: bmc-on
      reachedAt: "2026-12-25T15:26:55.626036Z"
      retries: 2
      reverses: bmc
      source:
        configMaps:
        - fence-method-bmc
        - fence-method-bmc-expiring
        podTemplate: runners
        secrets:
        - name: secret-fence-method-bmc
          optional: true
        - name: secret-fence-method-bmc-expiring
          optional: true
      stage: Fence
      startedAt: "2026-12-25T15:26:55.961199Z"
      state: Succeeded
      timeout: 1m0s
    - action: "on"
      agent: redfish
      effect: Restore
      finishedAt: "2026-12-25T15:26:56.070601Z"
      message: this fence did not switch it off
      name: dead-on
      reverses: dead
      source:
        configMaps:
        - fence-method-dead
        - fence-method-dead-expiring
        podTemplate: runners
        secrets:
        - name: secret-fence-method-dead
          optional: true
        - name: secret-fence-method-dead-expiring
          optional: true
      stage: Fence
      state: Skipped
      timeout: 1m0s
    - action: uncordon
      agent: cordon
      effect: Restore
      name: undo/quarantine
      retries: 2
      reverses: quarantine
      source:
        configMaps:
        - fence-method-quarantine
        - fence-method-quarantine-expiring
        podTemplate: runners
        secrets:
        - name: secret-fence-method-quarantine
          optional: true
        - name: secret-fence-method-quarantine-expiring
          optional: true
      stage: Undo
      state: Pending
      timeout: 1m0s
    - action: undo
      agent: out-of-service
      attempts:
      - finishedAt: "2026-12-25T15:26:59.322718Z"
        job: expiring-undo-out-of-servic-v47oq06s-1
        message: expiring is back in service
        outcome: Succeeded
        startedAt: "2026-12-25T15:26:58.963033Z"
      changed: true
      effect: Restore
      finishedAt: "2026-12-25T15:26:59.322718Z"
      internal:
        jobs: 1
      message: expiring is back in service
      name: undo/out-of-service
      reachedAt: "2026-12-25T15:26:58.105938Z"
      retries: 2
      reverses: out-of-service
      source:
        configMaps:
        - fence-method-out-of-service
        - fence-method-out-of-service-expiring
        podTemplate: runners
        secrets:
        - name: secret-fence-method-out-of-service
          optional: true
        - name: secret-fence-method-out-of-service-expiring
          optional: true
      stage: Undo
      startedAt: "2026-12-25T15:26:58.963033Z"
      state: Succeeded
      timeout: 1m0s
    suspectedAt: "2026-12-25T15:26:52.863247Z"
machine: up
node:
  annotations:
    node.alpha.kubernetes.io/ttl: "0"
    nodefence.io/cordon: '{"v":1,"holders":[{"fence":"expiring-jea6g","reason":"lease.stale","since":"2026-12-25T15:26:53Z","expires":"2026-12-25T15:27:53Z"}]}'
    volumes.kubernetes.io/controller-managed-attach-detach: "true"
  labels:
    nvidia.com/gpu.deploy.vfio-manager: "true"
  uid: 8cf451b5-acc3-4eaf-a189-e48cffdc4b82
  unschedulable: true
then: null
