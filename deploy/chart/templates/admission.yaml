# RBAC cannot name an attempt that does not exist yet, so this policy ties each pod to the attempt of its own Job.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: nodefence-own-attempt}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - {apiGroups: [internal.nodefence.io], apiVersions: ["*"], operations: [UPDATE], resources: [fenceattempts/status]}
  variables:
  - name: pod
    expression: "request.userInfo.?extra[?'authentication.kubernetes.io/pod-name'].orValue([''])[0]"
  validations:
  # A Job's pod is named after it, with a dash and five characters more. Attempts that share a Job name it.
  - expression: >-
      request.userInfo.username.startsWith('system:serviceaccount:' + request.namespace + ':') &&
      [object.metadata.name, object.spec.?job.orValue(object.metadata.name)].exists(job,
      variables.pod.startsWith(job + '-') && size(variables.pod) == size(job) + 6)
    message: only the pod of an attempt's own Job may answer it
    reason: Forbidden
  - expression: "object.?status.?executor.orValue('').startsWith(variables.pod + '/')"
    message: the attempt belongs to another pod
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: nodefence-own-attempt}
spec:
  policyName: nodefence-own-attempt
  validationActions: [Deny]
---
# A record holds the key by which witnesses know a node, so no node may write another's.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: nodefence-own-record}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - {apiGroups: [internal.nodefence.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [keepers]}
  variables:
  # In any namespace, as the keepers of an earlier keeper.namespace keep their rights.
  - name: keeper
    expression: "request.userInfo.username.matches('^system:serviceaccount:[^:]+:nodefence-keeper$')"
  - name: agent
    expression: "request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:nodefence-agent-watchdog'"
  - name: was
    expression: "oldObject == null ? '' : oldObject.spec.state"
  validations:
  - expression: "!variables.keeper || request.userInfo.?extra[?'authentication.kubernetes.io/node-name'].orValue([''])[0] == object.metadata.name"
    message: a keeper may write only the record of its own node
    reason: Forbidden
  - expression: "!variables.keeper || (variables.was != 'Condemned' && object.spec.state != 'Condemned')"
    message: only the agent watchdog may condemn a node, or write to a condemned one's record
    reason: Forbidden
  - expression: >-
      !variables.agent || (variables.was + ' to ' + object.spec.state in ['Armed to Condemned', 'Condemned to Disarmed'] &&
      object.spec.key == oldObject.spec.key)
    message: the agent watchdog may only condemn an armed node, and disarm a condemned one
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: nodefence-own-record}
spec:
  policyName: nodefence-own-record
  validationActions: [Deny]
---
# A confirm releases workloads on a person's word, so the record of who gave it must be true.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: nodefence-confirm}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - {apiGroups: [nodefence.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [nodefences]}
  matchConditions:
  - name: confirm-changes
    expression: "has(object.spec.confirm) && (oldObject == null || !has(oldObject.spec.confirm) || oldObject.spec.confirm.by != object.spec.confirm.by || int(timestamp(oldObject.spec.confirm.at)) != int(timestamp(object.spec.confirm.at)))"
  validations:
  - expression: "object.spec.confirm.by == request.userInfo.username"
    messageExpression: "'spec.confirm.by must be your own user name, ' + request.userInfo.username"
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: nodefence-confirm}
spec:
  policyName: nodefence-confirm
  validationActions: [Deny]
---
# So must the record that a report gives of who steered a fence.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: nodefence-interventions}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - {apiGroups: [nodefence.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [nodefences]}
  validations:
  # A client that writes the object back may spell an old entry's time in another way.
  - expression: >-
      !has(object.spec.interventions) || object.spec.interventions.all(i, !has(i.by) || i.by == request.userInfo.username ||
      oldObject != null && has(oldObject.spec.interventions) && oldObject.spec.interventions.exists(o,
      o.?by.orValue('') == i.by && o.verb == i.verb && o.?step.orValue('') == i.?step.orValue('') &&
      o.?reason.orValue('') == i.?reason.orValue('') && int(timestamp(o.at)) == int(timestamp(i.at))))
    messageExpression: "'a new entry of spec.interventions must be by your own user name, ' + request.userInfo.username"
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: nodefence-interventions}
spec:
  policyName: nodefence-interventions
  validationActions: [Deny]
---
# The controller reads NodeHealthCheck's requests only in its own namespace. This says so at once, and not when a node has died.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: nodefence-remediation-namespace}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - {apiGroups: [nodefence.io], apiVersions: ["*"], operations: [CREATE], resources: [nodefenceremediations, nodefenceremediationtemplates]}
  validations:
  - expression: "request.namespace == '{{ .Release.Namespace }}' || 'cluster.x-k8s.io/cluster-name' in object.metadata.?labels.orValue({})"
    message: "nodefence answers requests only in its own namespace: put this in {{ .Release.Namespace }} or, for a MachineHealthCheck, give it the label cluster.x-k8s.io/cluster-name"
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: nodefence-remediation-namespace}
spec:
  policyName: nodefence-remediation-namespace
  validationActions: [Deny]
