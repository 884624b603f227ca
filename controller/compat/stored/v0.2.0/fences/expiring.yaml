fence:
  apiVersion: nodefence.io/v1alpha1
  kind: NodeFence
  metadata:
    finalizers:
    - nodefence.io/undo
    name: expiring-i6b0n
  spec:
    nodeName: expiring
    nodeUID: 7b3ae595-ef30-4b8d-9707-d77066562c4e
    policyName: fence-config-expiring
    reason: lease.stale
    triggered: true
  status:
    conditions:
    - lastTransitionTime: "2026-12-31T13:37:50Z"
      message: ""
      observedGeneration: 1
      reason: Recovered
      status: "True"
      type: Succeeded
    - lastTransitionTime: "2026-12-31T13:37:47Z"
      message: ""
      observedGeneration: 1
      reason: Recovered
      status: "False"
      type: Stalled
    endedAt: "2026-12-31T13:37:54.956749Z"
    internal:
      interrupted: true
      stoppedHeartbeat: 1798724260356955|1798724260|f0daa1d3-6353-49fe-adae-844a7f5f8ee6
    lastHeardAt: "2026-12-31T13:37:40.369474Z"
    message: released 9.9s after the last heartbeat; quarantine stays until 2026-12-31T13:38:48Z
    nodeUID: 7b3ae595-ef30-4b8d-9707-d77066562c4e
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
    - at: "2026-12-31T13:37:49.951475Z"
      by: bmc
      kind: Observed
      message: system 1 of 127.0.0.1:36997 reads Off
      verified: true
    reason: Recovered
    recoveringAt: "2026-12-31T13:37:54.956749Z"
    releasedAt: "2026-12-31T13:37:50.242879Z"
    returnedAt: "2026-12-31T13:37:52.912258Z"
    startedAt: "2026-12-31T13:37:48.381487Z"
    steps:
    - action: cordon
      agent: cordon
      attempts:
      - finishedAt: "2026-12-31T13:37:48.775819Z"
        job: expiring-quarantine-bh5ida9v-1
        message: expiring is cordoned until 2026-12-31T13:38:48Z
        outcome: Succeeded
        startedAt: "2026-12-31T13:37:48.381487Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-31T13:37:48.775819Z"
      internal:
        answered: true
        jobs: 1
      message: expiring is cordoned until 2026-12-31T13:38:48Z
      name: quarantine
      reachedAt: "2026-12-31T13:37:48.381487Z"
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
      startedAt: "2026-12-31T13:37:48.381487Z"
      state: Succeeded
      timeout: 1m0s
      undo: uncordon
      undoAt: "2026-12-31T13:38:48.775819Z"
    - action: "off"
      agent: redfish
      attempts:
      - finishedAt: "2026-12-31T13:37:49.951475Z"
        job: expiring-dead-qo930jrp-1
        message: 'parameter "ca": open /absent.pem: no such file or directory: give
          the PEM itself, or the path of a file in the image'
        outcome: Fatal
        startedAt: "2026-12-31T13:37:49.840455Z"
      delay: 1s
      effect: Stop
      failures: 1
      finishedAt: "2026-12-31T13:37:49.951475Z"
      internal:
        askAgainAt: "2026-12-31T13:42:47Z"
        jobs: 1
        probeError: 'parameter "ca": open /absent.pem: no such file or directory:
          give the PEM itself, or the path of a file in the image'
        refusals: 1
        refused: true
        resumes: true
        revision: 17o2v7fctre4
        until: "2026-12-31T13:47:49Z"
      message: 'parameter "ca": open /absent.pem: no such file or directory: give
        the PEM itself, or the path of a file in the image'
      name: dead
      proves: true
      reachedAt: "2026-12-31T13:37:48.775819Z"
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
      startedAt: "2026-12-31T13:37:49.840455Z"
      state: Failed
      timeout: 1m0s
    - action: "off"
      agent: redfish
      attempts:
      - finishedAt: "2026-12-31T13:37:50.068730Z"
        job: expiring-bmc-tvpr48ie-1
        message: system 1 of 127.0.0.1:36997 reads Off
        outcome: Succeeded
        startedAt: "2026-12-31T13:37:49.951475Z"
      changed: true
      effect: Stop
      fallbackFor: dead
      finishedAt: "2026-12-31T13:37:50.068730Z"
      internal:
        answered: true
        jobs: 1
      message: system 1 of 127.0.0.1:36997 reads Off
      name: bmc
      outputs:
        login-c3831749e103: accepted
      proves: true
      reachedAt: "2026-12-31T13:37:49.951475Z"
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
      startedAt: "2026-12-31T13:37:49.951475Z"
      state: Succeeded
      timeout: 1m0s
    - action: release
      agent: out-of-service
      attempts:
      - finishedAt: "2026-12-31T13:37:50.242879Z"
        job: expiring-out-of-service-6gih8cjm-1
        message: expiring is out of service
        outcome: Succeeded
        startedAt: "2026-12-31T13:37:50.068730Z"
      changed: true
      effect: Release
      finishedAt: "2026-12-31T13:37:50.242879Z"
      internal:
        answered: true
        jobs: 1
      message: expiring is out of service
      name: out-of-service
      outputs:
        workloads: ""
      reachedAt: "2026-12-31T13:37:50.068730Z"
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
      startedAt: "2026-12-31T13:37:50.068730Z"
      state: Succeeded
      timeout: 1m0s
      undo: undo
    - action: "on"
      agent: redfish
      attempts:
      - finishedAt: "2026-12-31T13:37:50.839697Z"
        job: expiring-bmc-on-7jjirep9-1
        message: system 1 of 127.0.0.1:36997 reads On
        outcome: Succeeded
        startedAt: "2026-12-31T13:37:50.730478Z"
      changed: true
      effect: Restore
      finishedAt: "2026-12-31T13:37:50.839697Z"
      internal:
        answered: true
        jobs: 1
      message: system 1 of 127.0.0.1:36997 reads On
      name: bmc-on
      outputs:
        login-c3831749e103: accepted
      reachedAt: "2026-12-31T13:37:50.242879Z"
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
      startedAt: "2026-12-31T13:37:50.730478Z"
      state: Succeeded
      timeout: 1m0s
    - action: "on"
      agent: redfish
      effect: Restore
      finishedAt: "2026-12-31T13:37:50.839697Z"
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
      - finishedAt: "2026-12-31T13:37:53.925610Z"
        job: expiring-undo-out-of-servic-r41apn7g-1
        message: expiring is back in service
        outcome: Succeeded
        startedAt: "2026-12-31T13:37:53.434403Z"
      changed: true
      effect: Restore
      finishedAt: "2026-12-31T13:37:53.925610Z"
      internal:
        answered: true
        jobs: 1
      message: expiring is back in service
      name: undo/out-of-service
      reachedAt: "2026-12-31T13:37:52.912258Z"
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
      startedAt: "2026-12-31T13:37:53.434403Z"
      state: Succeeded
      timeout: 1m0s
    suspectedAt: "2026-12-31T13:37:47.404972Z"
    type: Fence
machine: up
node:
  annotations:
    node.alpha.kubernetes.io/ttl: "0"
    nodefence.io/cordon: '{"v":1,"holders":[{"fence":"expiring-i6b0n","reason":"lease.stale","since":"2026-12-31T13:37:48Z","expires":"2026-12-31T13:38:48Z"}]}'
    volumes.kubernetes.io/controller-managed-attach-detach: "true"
  labels:
    nvidia.com/gpu.deploy.vfio-manager: "true"
  uid: 7b3ae595-ef30-4b8d-9707-d77066562c4e
  unschedulable: true
then: null
