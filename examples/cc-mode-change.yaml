# Changes the confidential-computing mode of NVIDIA GPUs, one drained node at a time. It runs on request:
#
#   kubectl nodefence fence gpu1 gpu2 gpu3 --policy cc-mode-change --input mode=on
#
# After the last step, or a cancel, the components are restored and the node is uncordoned. The mode stays.
apiVersion: nodefence.io/v1alpha1
kind: FencePolicy
metadata: {name: cc-mode-change}
spec:
  selector: {matchLabels: {nvidia.com/gpu.present: "true"}}
  maxConcurrent: 1
  steps:
  - name: cordon
    agent: cordon
    params: {drain: "true"}         # a mode change resets the GPUs, so their users must be gone
    when: fence.inputs.mode != ''   # a request without the input is held here, before anything has changed
  - name: pause
    agent: cc-mode-evict
    params:
      token: paused-by-nodefence    # cc-manager would take the default token for its own, and lift it
      strict: "true"                # fail if a component's pod stays
  - name: mode
    agent: cc-mode-evict
    action: set-mode                # asks the node's cc-manager, and waits for it
    paramsFrom: {mode: fence.inputs.mode}
