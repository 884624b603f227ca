fence:
  apiVersion: nodefence.io/v1alpha1
  kind: NodeFence
  metadata:
    finalizers:
    - nodefence.io/undo
    name: checked
  spec:
    check: true
    nodeName: checked
  status:
    conditions:
    - lastTransitionTime: "2026-12-31T13:37:27Z"
      message: ""
      observedGeneration: 1
      reason: CheckPassed
      status: "True"
      type: Succeeded
    - lastTransitionTime: "2026-12-31T13:37:26Z"
      message: ""
      observedGeneration: 1
      reason: CheckPassed
      status: "False"
      type: Stalled
    endedAt: "2026-12-31T13:37:27.606973Z"
    internal:
      checked: bcu1i1hf8u59
    lastHeardAt: "2026-12-31T13:37:26.094636Z"
    message: 1 of 1 devices answered
    nodeUID: cb1d6e04-ed8b-42a6-9064-4d4450f31e5d
    outcome: CheckPassed
    phase: Checked
    plan:
      dryRun: true
      kind: FencePolicy
      name: stored
      recover:
        for: 2s
      trigger:
        for: 2s
        when: '!node.ready || lease.stale'
    reason: CheckPassed
    startedAt: "2026-12-31T13:37:26.282255Z"
    steps:
    - action: "off"
      agent: redfish
      approval: true
      attempts:
      - finishedAt: "2026-12-31T13:37:27.606973Z"
        job: checked-power-k73lhabh-1
        message: system 1 of 127.0.0.1:35083 reads On
        outcome: Succeeded
        startedAt: "2026-12-31T13:37:26.612082Z"
      effect: Stop
      finishedAt: "2026-12-31T13:37:27.606973Z"
      internal:
        answered: true
        jobs: 1
        seenOn: 6h2r1f3b
      message: system 1 of 127.0.0.1:35083 reads On; its identity matches the node's
      name: power
      outputs:
        login-fff90c84d2d2: accepted
      proves: true
      reachedAt: "2026-12-31T13:37:26.282255Z"
      retries: 1
      source:
        configMaps:
        - fence-method-bmc
        - fence-method-bmc-checked
        podTemplate: runners
        secrets:
        - name: secret-fence-method-bmc
          optional: true
        - name: secret-fence-method-bmc-checked
          optional: true
      stage: Fence
      startedAt: "2026-12-31T13:37:26.612082Z"
      state: Succeeded
      timeout: 20s
    suspectedAt: "2026-12-31T13:37:26.282255Z"
    type: Check
machine: up
node:
  annotations:
    node.alpha.kubernetes.io/ttl: "0"
    volumes.kubernetes.io/controller-managed-attach-detach: "true"
  labels:
    nvidia.com/gpu.deploy.vfio-manager: "true"
  uid: cb1d6e04-ed8b-42a6-9064-4d4450f31e5d
then: null
