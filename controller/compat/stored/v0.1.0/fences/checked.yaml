fence:
  apiVersion: nodefence.io/v1alpha1
  kind: NodeFence
  metadata:
    name: checked
  spec:
    check: true
    nodeName: checked
  status:
    conditions:
    - lastTransitionTime: "2026-12-29T10:29:23Z"
      message: ""
      observedGeneration: 1
      reason: CheckPassed
      status: "True"
      type: Succeeded
    - lastTransitionTime: "2026-12-29T10:29:22Z"
      message: ""
      observedGeneration: 1
      reason: CheckPassed
      status: "False"
      type: Stalled
    endedAt: "2026-12-29T10:29:23.948541Z"
    lastHeardAt: "2026-12-29T10:29:22.766482Z"
    message: 1 of 1 devices answered
    nodeUID: 8d3cd053-f3ad-4073-b93b-a0c7f2db1ff0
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
    startedAt: "2026-12-29T10:29:22.931939Z"
    steps:
    - action: "off"
      agent: redfish
      approval: true
      attempts:
      - finishedAt: "2026-12-29T10:29:23.948541Z"
        job: checked-power-ibck0mol-1
        message: system 1 of 127.0.0.1:42569 reads On
        outcome: Succeeded
        startedAt: "2026-12-29T10:29:23.024731Z"
      effect: Stop
      finishedAt: "2026-12-29T10:29:23.948541Z"
      internal:
        jobs: 1
      message: system 1 of 127.0.0.1:42569 reads On; its identity matches the node's
      name: power
      proves: true
      reachedAt: "2026-12-29T10:29:22.931939Z"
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
      startedAt: "2026-12-29T10:29:23.024731Z"
      state: Succeeded
      timeout: 20s
    suspectedAt: "2026-12-29T10:29:22.931939Z"
machine: up
node:
  annotations:
    node.alpha.kubernetes.io/ttl: "0"
    volumes.kubernetes.io/controller-managed-attach-detach: "true"
  labels:
    nvidia.com/gpu.deploy.vfio-manager: "true"
  uid: 8d3cd053-f3ad-4073-b93b-a0c7f2db1ff0
then: null
