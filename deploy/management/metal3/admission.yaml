# Whoever may patch a BareMetalHost could give it another image. This keeps the agent metal3 to its own annotations.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: nodefence-metal3}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - {apiGroups: [metal3.io], apiVersions: ["*"], operations: [UPDATE], resources: [baremetalhosts]}
  matchConditions:
  - {name: agent, expression: "request.userInfo.username.endsWith(':nodefence-agent-metal3')"}
  variables:
  - {name: now, expression: "object.metadata.?annotations.orValue({})"}
  - {name: was, expression: "oldObject.metadata.?annotations.orValue({})"}
  validations:
  - expression: >-
      object.?spec == oldObject.?spec && object.metadata.?labels == oldObject.metadata.?labels &&
      object.metadata.?finalizers == oldObject.metadata.?finalizers && object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences &&
      [variables.now, variables.was].all(side, side.all(key, key.startsWith('reboot.metal3.io/nodefence-') || variables.now[?key] == variables.was[?key]))
    message: nodefence may change only a host's annotations reboot.metal3.io/nodefence-*
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: nodefence-metal3}
spec:
  policyName: nodefence-metal3
  validationActions: [Deny]
