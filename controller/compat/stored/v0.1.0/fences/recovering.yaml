fence:
  apiVersion: nodefence.io/v1alpha1
  kind: NodeFence
  metadata:
    finalizers:
    - nodefence.io/undo
    name: recovering-46vms
  spec:
    approved:
    - power
    nodeName: recovering
    nodeUID: aeb36575-e63d-4b7a-b53d-19d0f77defd8
    policyName: stored
    reason: '!node.ready || lease.stale'
    triggered: true
  status:
    attempt: "1"
    conditions:
    - lastTransitionTime: "2026-12-25T09:32:06Z"
      message: ""
      observedGeneration: 2
      reason: Starting
      status: "True"
      type: Succeeded
    - lastTransitionTime: "2026-12-25T09:32:02Z"
      message: ""
      observedGeneration: 2
      reason: Starting
      status: "False"
      type: Stalled
    interrupted: true
    lastHeardAt: "2026-12-25T09:31:53.878418Z"
    message: starting the Job of undo/release
    nodeUID: aeb36575-e63d-4b7a-b53d-19d0f77defd8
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
    - at: "2026-12-25T09:32:03.307231Z"
      by: power
      kind: Observed
      message: system 1 of 127.0.0.1:39495 reads Off
      verified: true
    reason: Starting
    releasedAt: "2026-12-25T09:32:04.279896Z"
    returnedAt: "2026-12-25T09:32:09.090266Z"
    startedAt: "2026-12-25T09:32:00.065076Z"
    step: undo/release
    steps:
    - action: cordon
      agent: cordon
      attempts:
      - finishedAt: "2026-12-25T09:32:01.199390Z"
        job: recovering-cordon-rq31gg6h-1
        message: recovering is cordoned
        outcome: Succeeded
        startedAt: "2026-12-25T09:32:00.065076Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-25T09:32:01.199390Z"
      jobs: 1
      message: recovering is cordoned
      name: cordon
      reachedAt: "2026-12-25T09:32:00.065076Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-25T09:32:00.065076Z"
      state: Succeeded
      timeout: 1m0s
      undo: uncordon
    - action: pause
      agent: cc-mode-evict
      attempts:
      - finishedAt: "2026-12-25T09:32:02.106994Z"
        job: recovering-gpu-6tiuq8pu-1
        message: paused vfio-manager
        outcome: Succeeded
        startedAt: "2026-12-25T09:32:01.199390Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-25T09:32:02.106994Z"
      jobs: 1
      message: paused vfio-manager
      name: gpu
      reachedAt: "2026-12-25T09:32:01.199390Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-25T09:32:01.199390Z"
      state: Succeeded
      timeout: 1m0s
      undo: restore
    - action: "off"
      agent: redfish
      approval: true
      attempts:
      - finishedAt: "2026-12-25T09:32:03.536112Z"
        job: recovering-power-o2hmi27s-2
        message: system 1 of 127.0.0.1:39495 reads Off
        outcome: Succeeded
        startedAt: "2026-12-25T09:32:03.307231Z"
      changed: true
      effect: Stop
      finishedAt: "2026-12-25T09:32:03.536112Z"
      jobs: 2
      message: system 1 of 127.0.0.1:39495 reads Off
      name: power
      proves: true
      reachedAt: "2026-12-25T09:32:02.106994Z"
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
      startedAt: "2026-12-25T09:32:03.307231Z"
      state: Succeeded
      timeout: 20s
    - action: release
      agent: out-of-service
      attempts:
      - finishedAt: "2026-12-25T09:32:04.279896Z"
        job: recovering-release-hnq6vh06-2
        message: recovering is out of service
        outcome: Succeeded
        startedAt: "2026-12-25T09:32:03.536112Z"
      changed: true
      effect: Release
      finishedAt: "2026-12-25T09:32:04.279896Z"
      jobs: 2
      message: recovering is out of service
      name: release
      outputs:
        workloads: ""
      reachedAt: "2026-12-25T09:32:03.536112Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-25T09:32:03.536112Z"
      state: Succeeded
      timeout: 1m0s
      undo: undo
    - action: "on"
      agent: redfish
      attempts:
      - finishedAt: "2026-12-25T09:32:06.847407Z"
        job: recovering-power-on-gtpfuhlb-1
        message: system 1 of 127.0.0.1:39495 reads On
        outcome: Succeeded
        startedAt: "2026-12-25T09:32:06.585925Z"
      changed: true
      effect: Restore
      finishedAt: "2026-12-25T09:32:06.847407Z"
      jobs: 1
      message: system 1 of 127.0.0.1:39495 reads On
      name: power-on
      reachedAt: "2026-12-25T09:32:04.279896Z"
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
      startedAt: "2026-12-25T09:32:06.585925Z"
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
      jobs: 1
      name: undo/release
      open:
      - name: recovering-undo-release-6queh66u-1
      reachedAt: "2026-12-25T09:32:09.090266Z"
      retries: 2
      reverses: release
      source:
        podTemplate: runners
      stage: Undo
      state: Pending
      timeout: 1m0s
    stoppedHeartbeat: 1798191113515044|1798191113|327084ba-25a7-40e3-bc96-1bd3af8e92cf
    suspectedAt: "2026-12-25T09:31:57.972163Z"
machine: up
node:
  annotations:
    node.alpha.kubernetes.io/ttl: "0"
    nodefence.io/cc-mode-evict: '{"v":1,"holders":[{"fence":"recovering-46vms","paused":[{"label":"nvidia.com/gpu.deploy.vfio-manager","token":"paused-for-cc-mode-change"}]}]}'
    nodefence.io/cordon: '{"v":1,"holders":[{"fence":"recovering-46vms","reason":"!node.ready
      || lease.stale","since":"2026-12-25T09:32:00Z"}]}'
    nodefence.io/out-of-service: '{"v":1,"holders":[{"fence":"recovering-46vms","taintAdded":"2026-12-25T09:32:03Z"}]}'
    volumes.kubernetes.io/controller-managed-attach-detach: "true"
  labels:
    nvidia.com/gpu.deploy.vfio-manager: paused-for-cc-mode-change
  taints:
  - effect: NoExecute
    key: node.kubernetes.io/out-of-service
    timeAdded: "2026-12-25T09:32:03Z"
    value: nodeshutdown
  uid: aeb36575-e63d-4b7a-b53d-19d0f77defd8
  unschedulable: true
then: null
