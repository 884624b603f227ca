fence:
  apiVersion: nodefence.io/v1alpha1
  kind: NodeFence
  metadata:
    finalizers:
    - nodefence.io/undo
    name: suspected-b2muc
  spec:
    nodeName: suspected
    nodeUID: fac2d570-ea91-4f58-808c-27c1e31be8ba
    policyName: stored
    reason: '!node.ready || lease.stale'
    triggered: true
  status:
    conditions:
    - lastTransitionTime: "2026-12-25T09:31:12Z"
      message: ""
      observedGeneration: 1
      reason: Grace
      status: Unknown
      type: Succeeded
    - lastTransitionTime: "2026-12-25T09:31:12Z"
      message: ""
      observedGeneration: 1
      reason: Grace
      status: "False"
      type: Stalled
    lastHeardAt: "2026-12-25T09:31:08.260509Z"
    message: '`!node.ready || lease.stale` must hold for 2s'
    nodeUID: fac2d570-ea91-4f58-808c-27c1e31be8ba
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
      jobs: 1
      name: cordon
      open:
      - name: suspected-cordon-vq84o8hd-1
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
      jobs: 1
      name: gpu
      open:
      - name: suspected-gpu-c2ac2keo-1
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
      jobs: 1
      name: power
      open:
      - name: suspected-power-98j7h7ek-1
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
      jobs: 1
      name: release
      open:
      - name: suspected-release-ka44k3bq-1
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
    suspectedAt: "2026-12-25T09:31:12.292520Z"
machine: hung
node:
  annotations:
    node.alpha.kubernetes.io/ttl: "0"
    volumes.kubernetes.io/controller-managed-attach-detach: "true"
  labels:
    nvidia.com/gpu.deploy.vfio-manager: "true"
  uid: fac2d570-ea91-4f58-808c-27c1e31be8ba
then:
- "off"
- "on"
