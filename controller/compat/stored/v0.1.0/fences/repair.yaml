fence:
  apiVersion: nodefence.io/v1alpha1
  kind: NodeFence
  metadata:
    finalizers:
    - nodefence.io/undo
    name: repair
  spec:
    hold: true
    inputs:
      drain: "true"
    nodeName: repair
    policyName: repair
    reason: new firmware
  status:
    conditions:
    - lastTransitionTime: "2026-12-29T10:27:59Z"
      message: ""
      observedGeneration: 1
      reason: Hold
      status: "True"
      type: Succeeded
    - lastTransitionTime: "2026-12-29T10:27:58Z"
      message: ""
      observedGeneration: 1
      reason: Hold
      status: "False"
      type: Stalled
    lastHeardAt: "2026-12-29T10:27:58.335460Z"
    message: held as it is by spec.hold; to put everything back, run kubectl nodefence
      cancel repair
    nodeUID: ab35c2c3-520d-4abf-bf77-42de3fd59ef5
    phase: Fenced
    plan:
      kind: FencePolicy
      maxConcurrent: 1
      name: repair
      recover:
        for: 1s
    reason: Hold
    startedAt: "2026-12-29T10:27:58.512764Z"
    steps:
    - action: cordon
      agent: cordon
      attempts:
      - finishedAt: "2026-12-29T10:27:58.849005Z"
        job: repair-cordon-c8gonu79-1
        message: repair is cordoned and drained
        outcome: Succeeded
        startedAt: "2026-12-29T10:27:58.776683Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-29T10:27:58.849005Z"
      internal:
        jobs: 1
      message: repair is cordoned and drained
      name: cordon
      outputs:
        workloads: ""
      reachedAt: "2026-12-29T10:27:58.512764Z"
      retries: 2
      source:
        paramsFrom:
          drain: fence.inputs.drain
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-29T10:27:58.776683Z"
      state: Succeeded
      timeout: 1m0s
      undo: uncordon
    - action: pause
      agent: cc-mode-evict
      attempts:
      - finishedAt: "2026-12-29T10:27:59.116922Z"
        job: repair-gpu-2g30ubov-1
        message: paused vfio-manager
        outcome: Succeeded
        startedAt: "2026-12-29T10:27:59.023320Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-29T10:27:59.116922Z"
      internal:
        jobs: 1
      message: paused vfio-manager
      name: gpu
      reachedAt: "2026-12-29T10:27:58.849005Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-29T10:27:59.023320Z"
      state: Succeeded
      timeout: 1m0s
      undo: restore
    - action: uncordon
      agent: cordon
      effect: Restore
      name: undo/cordon
      retries: 2
      reverses: cordon
      source:
        paramsFrom:
          drain: fence.inputs.drain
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
    suspectedAt: "2026-12-29T10:27:58.512764Z"
machine: up
node:
  annotations:
    node.alpha.kubernetes.io/ttl: "0"
    nodefence.io/cc-mode-evict: '{"v":1,"holders":[{"fence":"repair","paused":[{"label":"nvidia.com/gpu.deploy.vfio-manager","token":"paused-for-cc-mode-change"}]}]}'
    nodefence.io/cordon: '{"v":1,"holders":[{"fence":"repair","reason":"new firmware","since":"2026-12-29T10:27:58Z"}]}'
    volumes.kubernetes.io/controller-managed-attach-detach: "true"
  labels:
    nvidia.com/gpu.deploy.vfio-manager: paused-for-cc-mode-change
  uid: ab35c2c3-520d-4abf-bf77-42de3fd59ef5
  unschedulable: true
then: null
