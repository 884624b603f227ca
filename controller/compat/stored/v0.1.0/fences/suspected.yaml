fence:
  apiVersion: nodefence.io/v1alpha1
  kind: NodeFence
  metadata:
    finalizers:
    - nodefence.io/undo
    name: suspected-niu4q
  spec:
    nodeName: suspected
    nodeUID: 69139267-84cc-4bd9-9f09-0630860b3e20
    policyName: stored
    reason: '!node.ready || lease.stale'
    triggered: true
  status:
    conditions:
    - lastTransitionTime: "2026-12-29T10:28:06Z"
      message: ""
      observedGeneration: 1
      reason: Grace
      status: Unknown
      type: Succeeded
    - lastTransitionTime: "2026-12-29T10:28:06Z"
      message: ""
      observedGeneration: 1
      reason: Grace
      status: "False"
      type: Stalled
    lastHeardAt: "2026-12-29T10:27:59.233903Z"
    message: '`!node.ready || lease.stale` must hold for 2s'
    nodeUID: 69139267-84cc-4bd9-9f09-0630860b3e20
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
        - name: suspected-cordon-vnjpapdv-1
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
        - name: suspected-gpu-ko69rl2s-1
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
        - name: suspected-power-jag8hona-1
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
        - name: suspected-release-3a9g1p29-1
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
    suspectedAt: "2026-12-29T10:28:06.246233Z"
machine: hung
node:
  annotations:
    node.alpha.kubernetes.io/ttl: "0"
    volumes.kubernetes.io/controller-managed-attach-detach: "true"
  labels:
    nvidia.com/gpu.deploy.vfio-manager: "true"
  uid: 69139267-84cc-4bd9-9f09-0630860b3e20
then:
- "off"
- "on"
