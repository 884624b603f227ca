fence:
  apiVersion: nodefence.io/v1alpha1
  kind: NodeFence
  metadata:
    finalizers:
    - nodefence.io/undo
    name: recovering-7nkik
  spec:
    approved:
    - power
    nodeName: recovering
    nodeUID: f2f8f0ab-10cd-424b-ac76-0e3a76755b59
    policyName: stored
    reason: '!node.ready || lease.stale'
    triggered: true
  status:
    attempt: "1"
    conditions:
    - lastTransitionTime: "2026-12-31T13:36:52Z"
      message: ""
      observedGeneration: 2
      reason: Starting
      status: "True"
      type: Succeeded
    - lastTransitionTime: "2026-12-31T13:36:50Z"
      message: ""
      observedGeneration: 2
      reason: Starting
      status: "False"
      type: Stalled
    internal:
      attendedAt: "2026-12-31T13:36:50Z"
      interrupted: true
      stoppedHeartbeat: 1798724200760681|1798724200|4c49f532-d77d-4426-815b-e2e895af093f
    lastHeardAt: "2026-12-31T13:36:40.830003Z"
    message: starting the Job of undo/release
    nodeUID: f2f8f0ab-10cd-424b-ac76-0e3a76755b59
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
    - at: "2026-12-31T13:36:51.248517Z"
      by: power
      kind: Observed
      message: system 1 of 127.0.0.1:43747 reads Off
      verified: true
    reason: Starting
    releasedAt: "2026-12-31T13:36:51.637025Z"
    returnedAt: "2026-12-31T13:36:54.645712Z"
    startedAt: "2026-12-31T13:36:49.858096Z"
    step: undo/release
    steps:
    - action: cordon
      agent: cordon
      attempts:
      - finishedAt: "2026-12-31T13:36:50.080647Z"
        job: recovering-cordon-ofgna43n-1
        message: recovering is cordoned
        outcome: Succeeded
        startedAt: "2026-12-31T13:36:49.858096Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-31T13:36:50.080647Z"
      internal:
        answered: true
        jobs: 1
      message: recovering is cordoned
      name: cordon
      reachedAt: "2026-12-31T13:36:49.858096Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-31T13:36:49.858096Z"
      state: Succeeded
      timeout: 1m0s
      undo: uncordon
    - action: pause
      agent: cc-mode-evict
      attempts:
      - finishedAt: "2026-12-31T13:36:50.318519Z"
        job: recovering-gpu-mc8cabep-1
        message: paused vfio-manager
        outcome: Succeeded
        startedAt: "2026-12-31T13:36:50.080647Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-31T13:36:50.318519Z"
      internal:
        answered: true
        jobs: 1
      message: paused vfio-manager
      name: gpu
      reachedAt: "2026-12-31T13:36:50.080647Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-31T13:36:50.080647Z"
      state: Succeeded
      timeout: 1m0s
      undo: restore
    - action: "off"
      agent: redfish
      approval: true
      attempts:
      - finishedAt: "2026-12-31T13:36:51.440842Z"
        job: recovering-power-9l1c4u1a-2
        message: system 1 of 127.0.0.1:43747 reads Off
        outcome: Succeeded
        startedAt: "2026-12-31T13:36:51.248517Z"
      changed: true
      effect: Stop
      finishedAt: "2026-12-31T13:36:51.440842Z"
      internal:
        answered: true
        jobs: 2
      message: system 1 of 127.0.0.1:43747 reads Off
      name: power
      outputs:
        login-903f18d0bc81: accepted
      proves: true
      reachedAt: "2026-12-31T13:36:50.318519Z"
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
      startedAt: "2026-12-31T13:36:51.248517Z"
      state: Succeeded
      timeout: 20s
    - action: release
      agent: out-of-service
      attempts:
      - finishedAt: "2026-12-31T13:36:51.637025Z"
        job: recovering-release-noo06phe-2
        message: recovering is out of service
        outcome: Succeeded
        startedAt: "2026-12-31T13:36:51.440842Z"
      changed: true
      effect: Release
      finishedAt: "2026-12-31T13:36:51.637025Z"
      internal:
        answered: true
        jobs: 2
      message: recovering is out of service
      name: release
      outputs:
        workloads: ""
      reachedAt: "2026-12-31T13:36:51.440842Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-31T13:36:51.440842Z"
      state: Succeeded
      timeout: 1m0s
      undo: undo
    - action: "on"
      agent: redfish
      attempts:
      - finishedAt: "2026-12-31T13:36:52.736317Z"
        job: recovering-power-on-js9gpmci-1
        message: system 1 of 127.0.0.1:43747 reads On
        outcome: Succeeded
        startedAt: "2026-12-31T13:36:52.349100Z"
      changed: true
      effect: Restore
      finishedAt: "2026-12-31T13:36:52.736317Z"
      internal:
        answered: true
        jobs: 1
      message: system 1 of 127.0.0.1:43747 reads On
      name: power-on
      outputs:
        login-903f18d0bc81: accepted
      reachedAt: "2026-12-31T13:36:51.637025Z"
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
      startedAt: "2026-12-31T13:36:52.349100Z"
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
        - name: recovering-undo-release-ur4so3rk-1
      name: undo/release
      reachedAt: "2026-12-31T13:36:54.645712Z"
      retries: 2
      reverses: release
      source:
        podTemplate: runners
      stage: Undo
      state: Pending
      timeout: 1m0s
    suspectedAt: "2026-12-31T13:36:47.952175Z"
    type: Fence
    waits:
    - message: 'power needs approval: run kubectl nodefence approve recovering'
      reason: Approval
      since: "2026-12-31T13:36:50.318519Z"
      until: "2026-12-31T13:36:50.595290Z"
machine: up
node:
  annotations:
    node.alpha.kubernetes.io/ttl: "0"
    nodefence.io/cc-mode-evict: '{"v":1,"holders":[{"fence":"recovering-7nkik","paused":[{"label":"nvidia.com/gpu.deploy.vfio-manager","token":"paused-for-cc-mode-change"}]}]}'
    nodefence.io/cordon: '{"v":1,"holders":[{"fence":"recovering-7nkik","reason":"!node.ready
      || lease.stale","since":"2026-12-31T13:36:49Z"}]}'
    nodefence.io/out-of-service: '{"v":1,"holders":[{"fence":"recovering-7nkik","taintAdded":"2026-12-31T13:36:51Z"}]}'
    volumes.kubernetes.io/controller-managed-attach-detach: "true"
  labels:
    nvidia.com/gpu.deploy.vfio-manager: paused-for-cc-mode-change
  taints:
  - effect: NoExecute
    key: node.kubernetes.io/out-of-service
    timeAdded: "2026-12-31T13:36:51Z"
    value: nodeshutdown
  uid: f2f8f0ab-10cd-424b-ac76-0e3a76755b59
  unschedulable: true
then: null
