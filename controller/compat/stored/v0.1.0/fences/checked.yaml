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
    - lastTransitionTime: "2026-12-25T09:33:01Z"
      message: ""
      observedGeneration: 1
      reason: CheckPassed
      status: "True"
      type: Succeeded
    - lastTransitionTime: "2026-12-25T09:32:56Z"
      message: ""
      observedGeneration: 1
      reason: CheckPassed
      status: "False"
      type: Stalled
    endedAt: "2026-12-25T09:33:01.292229Z"
    lastHeardAt: "2026-12-25T09:32:56.339933Z"
    message: 1 of 1 devices answered
    nodeUID: 117d311e-436a-49b0-9ecf-da56a681bbac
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
    startedAt: "2026-12-25T09:32:56.702299Z"
    steps:
    - action: "off"
      agent: redfish
      approval: true
      attempts:
      - finishedAt: "2026-12-25T09:33:01.292229Z"
        job: checked-power-aotsk5gn-1
        message: system 1 of 127.0.0.1:44889 reads On
        outcome: Succeeded
        startedAt: "2026-12-25T09:32:59.805629Z"
      effect: Stop
      finishedAt: "2026-12-25T09:33:01.292229Z"
      jobs: 1
      message: system 1 of 127.0.0.1:44889 reads On; its identity matches the node's
      name: power
      proves: true
      reachedAt: "2026-12-25T09:32:56.702299Z"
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
      startedAt: "2026-12-25T09:32:59.805629Z"
      state: Succeeded
      timeout: 20s
    suspectedAt: "2026-12-25T09:32:56.702299Z"
machine: up
node:
  annotations:
    node.alpha.kubernetes.io/ttl: "0"
    volumes.kubernetes.io/controller-managed-attach-detach: "true"
  labels:
    nvidia.com/gpu.deploy.vfio-manager: "true"
  uid: 117d311e-436a-49b0-9ecf-da56a681bbac
then: null
