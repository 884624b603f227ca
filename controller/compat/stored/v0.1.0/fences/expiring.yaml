fence:
  apiVersion: nodefence.io/v1alpha1
  kind: NodeFence
  metadata:
    finalizers:
    - nodefence.io/undo
    name: expiring-7r4rd
  spec:
    nodeName: expiring
    nodeUID: 8f391f8f-e966-4fd8-8883-f8cfc10761a9
    policyName: fence-config-expiring
    reason: lease.stale
    triggered: true
  status:
    conditions:
    - lastTransitionTime: "2026-12-29T10:29:43Z"
      message: ""
      observedGeneration: 1
      reason: Recovered
      status: "True"
      type: Succeeded
    - lastTransitionTime: "2026-12-29T10:29:40Z"
      message: ""
      observedGeneration: 1
      reason: Recovered
      status: "False"
      type: Stalled
    endedAt: "2026-12-29T10:29:46.560708Z"
    internal:
      interrupted: true
      stoppedHeartbeat: 1798540173910454|1798540173|138c4e68-84e0-44db-8427-211c1ad47095
    lastHeardAt: "2026-12-29T10:29:33.922401Z"
    message: released 9.3s after the last heartbeat; quarantine stays until 2026-12-29T10:30:41Z
    nodeUID: 8f391f8f-e966-4fd8-8883-f8cfc10761a9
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
    - at: "2026-12-29T10:29:43.097143Z"
      by: bmc
      kind: Observed
      message: system 1 of 127.0.0.1:37137 reads Off
      verified: true
    reason: Recovered
    recoveringAt: "2026-12-29T10:29:46.560708Z"
    releasedAt: "2026-12-29T10:29:43.179430Z"
    returnedAt: "2026-12-29T10:29:45.373381Z"
    startedAt: "2026-12-29T10:29:41.927843Z"
    steps:
    - action: cordon
      agent: cordon
      attempts:
      - finishedAt: "2026-12-29T10:29:41.974056Z"
        job: expiring-quarantine-6hosr11d-1
        message: expiring is cordoned until 2026-12-29T10:30:41Z
        outcome: Succeeded
        startedAt: "2026-12-29T10:29:41.927843Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-29T10:29:41.974056Z"
      internal:
        jobs: 1
      message: expiring is cordoned until 2026-12-29T10:30:41Z
      name: quarantine
      reachedAt: "2026-12-29T10:29:41.927843Z"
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
      startedAt: "2026-12-29T10:29:41.927843Z"
      state: Succeeded
      timeout: 1m0s
      undo: uncordon
      undoAt: "2026-12-29T10:30:41.974056Z"
    - action: "off"
      agent: redfish
      attempts:
      - finishedAt: "2026-12-29T10:29:42.998132Z"
        job: expiring-dead-itu6h101-1
        message: 'parameter "ca": open /absent.pem: no such file or directory: mount
          it with a pod template, or give the PEM itself'
        outcome: Fatal
        startedAt: "2026-12-29T10:29:42.980406Z"
      delay: 1s
      effect: Stop
      failures: 1
      finishedAt: "2026-12-29T10:29:42.998132Z"
      internal:
        jobs: 1
        refused: true
        revision: 5l9qkdkntbjs
      message: 'parameter "ca": open /absent.pem: no such file or directory: mount
        it with a pod template, or give the PEM itself'
      name: dead
      proves: true
      reachedAt: "2026-12-29T10:29:41.974056Z"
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
      startedAt: "2026-12-29T10:29:42.980406Z"
      state: Failed
      timeout: 1m0s
    - action: "off"
      agent: redfish
      attempts:
      - finishedAt: "2026-12-29T10:29:43.132042Z"
        job: expiring-bmc-n2133b9c-1
        message: system 1 of 127.0.0.1:37137 reads Off
        outcome: Succeeded
        startedAt: "2026-12-29T10:29:43.097143Z"
      changed: true
      effect: Stop
      fallbackFor: dead
      finishedAt: "2026-12-29T10:29:43.132042Z"
      internal:
        jobs: 1
      message: system 1 of 127.0.0.1:37137 reads Off
      name: bmc
      proves: true
      reachedAt: "2026-12-29T10:29:42.998132Z"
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
      startedAt: "2026-12-29T10:29:43.097143Z"
      state: Succeeded
      timeout: 1m0s
    - action: release
      agent: out-of-service
      attempts:
      - finishedAt: "2026-12-29T10:29:43.179430Z"
        job: expiring-out-of-service-l87a08q2-1
        message: expiring is out of service
        outcome: Succeeded
        startedAt: "2026-12-29T10:29:43.132042Z"
      changed: true
      effect: Release
      finishedAt: "2026-12-29T10:29:43.179430Z"
      internal:
        jobs: 1
      message: expiring is out of service
      name: out-of-service
      outputs:
        workloads: ""
      reachedAt: "2026-12-29T10:29:43.132042Z"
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
      startedAt: "2026-12-29T10:29:43.132042Z"
      state: Succeeded
      timeout: 1m0s
      undo: undo
    - action: "on"
      agent: redfish
      attempts:
      - finishedAt: "2026-12-29T10:29:43.367171Z"
        job: expiring-bmc-on-f49jqvfa-1
        message: system 1 of 127.0.0.1:37137 reads On
        outcome: Succeeded
        startedAt: "2026-12-29T10:29:43.318195Z"
      changed: true
      effect: Restore
      finishedAt: "2026-12-29T10:29:43.367171Z"
      internal:
        jobs: 1
      message: system 1 of 127.0.0.1:37137 reads On
      name: bmc-on
      reachedAt: "2026-12-29T10:29:43.179430Z"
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
      startedAt: "2026-12-29T10:29:43.318195Z"
      state: Succeeded
      timeout: 1m0s
    - action: "on"
      agent: redfish
      effect: Restore
      finishedAt: "2026-12-29T10:29:43.367171Z"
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
      - finishedAt: "2026-12-29T10:29:45.550069Z"
        job: expiring-undo-out-of-servic-1hkbfv6p-1
        message: expiring is back in service
        outcome: Succeeded
        startedAt: "2026-12-29T10:29:45.503206Z"
      changed: true
      effect: Restore
      finishedAt: "2026-12-29T10:29:45.550069Z"
      internal:
        jobs: 1
      message: expiring is back in service
      name: undo/out-of-service
      reachedAt: "2026-12-29T10:29:45.373381Z"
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
      startedAt: "2026-12-29T10:29:45.503206Z"
      state: Succeeded
      timeout: 1m0s
    suspectedAt: "2026-12-29T10:29:40.930833Z"
machine: up
node:
  annotations:
    node.alpha.kubernetes.io/ttl: "0"
    nodefence.io/cordon: '{"v":1,"holders":[{"fence":"expiring-7r4rd","reason":"lease.stale","since":"2026-12-29T10:29:41Z","expires":"2026-12-29T10:30:41Z"}]}'
    volumes.kubernetes.io/controller-managed-attach-detach: "true"
  labels:
    nvidia.com/gpu.deploy.vfio-manager: "true"
  uid: 8f391f8f-e966-4fd8-8883-f8cfc10761a9
  unschedulable: true
then: null
