fence:
  apiVersion: nodefence.io/v1alpha1
  kind: NodeFence
  metadata:
    finalizers:
    - nodefence.io/undo
    name: suspected-102tp
  spec:
    nodeName: suspected
    nodeUID: 42fd41a4-6a2b-48ba-a43a-82017d1cc72e
    policyName: stored
    reason: '!node.ready || lease.stale'
    triggered: true
  status:
    conditions:
    - lastTransitionTime: "2026-12-31T13:35:56Z"
      message: ""
      observedGeneration: 1
      reason: Grace
      status: Unknown
      type: Succeeded
    - lastTransitionTime: "2026-12-31T13:35:56Z"
      message: ""
      observedGeneration: 1
      reason: Grace
      status: "False"
      type: Stalled
    lastHeardAt: "2026-12-31T13:35:49.475532Z"
    message: '`!node.ready || lease.stale` must stay true for 2s'
    nodeUID: 42fd41a4-6a2b-48ba-a43a-82017d1cc72e
    phase: Suspected
    plan:
      kind: FencePolicy
      name: stored
      recover:
        for: 2s
      trigger:
        for: 2s
        when: '!node.ready || lease.stale'
    reason: Grace
    steps:
    - action: cordon
      agent: cordon
      effect: Disrupt
      internal:
        jobs: 1
        open:
        - name: suspected-cordon-4s9osage-1
      name: cordon
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      state: Pending
      timeout: 1m0s
      undo: uncordon
    - action: pause
      agent: cc-mode-evict
      effect: Disrupt
      internal:
        jobs: 1
        open:
        - name: suspected-gpu-5vq8ai1l-1
      name: gpu
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      state: Pending
      timeout: 1m0s
      undo: restore
    - action: "off"
      agent: redfish
      approval: true
      effect: Stop
      internal:
        jobs: 1
        open:
        - name: suspected-power-pmuibpjg-1
      name: power
      proves: true
      retries: 1
      source:
        configMaps:
        - fence-method-bmc
        - fence-method-bmc-suspected
        podTemplate: runners
        secrets:
        - name: secret-fence-method-bmc
          optional: true
        - name: secret-fence-method-bmc-suspected
          optional: true
      stage: Fence
      state: Pending
      timeout: 20s
    - action: release
      agent: out-of-service
      effect: Release
      internal:
        jobs: 1
        open:
        - name: suspected-release-t8qb76cd-1
      name: release
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      state: Pending
      timeout: 1m0s
      undo: undo
    - action: "on"
      agent: redfish
      effect: Restore
      name: power-on
      retries: 1
      reverses: power
      source:
        configMaps:
        - fence-method-bmc
        - fence-method-bmc-suspected
        podTemplate: runners
        secrets:
        - name: secret-fence-method-bmc
          optional: true
        - name: secret-fence-method-bmc-suspected
          optional: true
      stage: Fence
      state: Pending
      timeout: 20s
    suspectedAt: "2026-12-31T13:35:56.498706Z"
    type: Fence
machine: hung
node:
  annotations:
    node.alpha.kubernetes.io/ttl: "0"
    volumes.kubernetes.io/controller-managed-attach-detach: "true"
  labels:
    nvidia.com/gpu.deploy.vfio-manager: "true"
  uid: 42fd41a4-6a2b-48ba-a43a-82017d1cc72e
then:
- "off"
- "on"
