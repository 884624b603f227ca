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
    - lastTransitionTime: "2026-12-31T13:35:49Z"
      message: ""
      observedGeneration: 1
      reason: Hold
      status: "True"
      type: Succeeded
    - lastTransitionTime: "2026-12-31T13:35:48Z"
      message: ""
      observedGeneration: 1
      reason: Hold
      status: "False"
      type: Stalled
    internal:
      attended: true
    lastHeardAt: "2026-12-31T13:35:48.049393Z"
    message: held as it is by spec.hold; to put everything back, run kubectl nodefence
      cancel repair
    nodeUID: f903ed60-b4e9-4d15-aa44-f3b2003dc4e8
    phase: Fenced
    plan:
      kind: FencePolicy
      maxConcurrent: 1
      name: repair
      recover:
        for: 1s
    reason: Hold
    startedAt: "2026-12-31T13:35:48.199998Z"
    steps:
    - action: cordon
      agent: cordon
      attempts:
      - finishedAt: "2026-12-31T13:35:48.603226Z"
        job: repair-cordon-isv1cr40-1
        message: repair is cordoned and drained
        outcome: Succeeded
        startedAt: "2026-12-31T13:35:48.442621Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-31T13:35:48.603226Z"
      internal:
        answered: true
        jobs: 1
      message: repair is cordoned and drained
      name: cordon
      outputs:
        workloads: ""
      reachedAt: "2026-12-31T13:35:48.199998Z"
      retries: 2
      source:
        paramsFrom:
          drain: fence.inputs.drain
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-31T13:35:48.442621Z"
      state: Succeeded
      timeout: 1m0s
      undo: uncordon
    - action: pause
      agent: cc-mode-evict
      attempts:
      - finishedAt: "2026-12-31T13:35:49.078683Z"
        job: repair-gpu-i06292s2-1
        message: paused vfio-manager
        outcome: Succeeded
        startedAt: "2026-12-31T13:35:48.990381Z"
      changed: true
      effect: Disrupt
      finishedAt: "2026-12-31T13:35:49.078683Z"
      internal:
        answered: true
        jobs: 1
      message: paused vfio-manager
      name: gpu
      reachedAt: "2026-12-31T13:35:48.603226Z"
      retries: 2
      source:
        podTemplate: runners
      stage: Fence
      startedAt: "2026-12-31T13:35:48.990381Z"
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
    suspectedAt: "2026-12-31T13:35:48.199998Z"
    type: Repair
    waits:
    - message: held as it is by spec.hold; to put everything back, run kubectl nodefence
        cancel repair
      reason: Hold
      since: "2026-12-31T13:35:49.078683Z"
machine: up
node:
  annotations:
    node.alpha.kubernetes.io/ttl: "0"
    nodefence.io/cc-mode-evict: '{"v":1,"holders":[{"fence":"repair","paused":[{"label":"nvidia.com/gpu.deploy.vfio-manager","token":"paused-for-cc-mode-change"}]}]}'
    nodefence.io/cordon: '{"v":1,"holders":[{"fence":"repair","reason":"new firmware","since":"2026-12-31T13:35:48Z"}]}'
    volumes.kubernetes.io/controller-managed-attach-detach: "true"
  labels:
    nvidia.com/gpu.deploy.vfio-manager: paused-for-cc-mode-change
  uid: f903ed60-b4e9-4d15-aa44-f3b2003dc4e8
  unschedulable: true
then: null
