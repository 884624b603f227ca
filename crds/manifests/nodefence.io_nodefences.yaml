---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: nodefences.nodefence.io
spec:
  group: nodefence.io
  names:
    categories:
    - fencing
    kind: NodeFence
    listKind: NodeFenceList
    plural: nodefences
    shortNames:
    - nf
    singular: nodefence
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.nodeName
      name: Node
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.step
      name: Step
      priority: 1
      type: string
    - jsonPath: .status.attempt
      name: Attempt
      priority: 1
      type: string
    - jsonPath: .status.proof
      name: Proof
      type: string
    - jsonPath: .status.message
      name: Message
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.type
      name: Type
      type: string
    - jsonPath: .status.reason
      name: Reason
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          NodeFence is one incident on one node. The controller posts one when a trigger fires; a person or another tool
          posts one to ask for a fence.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: Spec names the node, and holds what people say to the fence.
            properties:
              approved:
                description: Approved lists the steps that a person has approved.
                  "guard/flap" lifts the flap limit for this fence.
                items:
                  maxLength: 253
                  type: string
                maxItems: 64
                type: array
                x-kubernetes-list-type: set
              cancel:
                description: Cancel starts nothing more, and mutes the trigger until
                  it clears. What was done is undone once the node is back.
                type: boolean
              check:
                description: Check only asks each of the plan's devices whether it
                  answers and is this node's.
                type: boolean
              confirm:
                description: |-
                  Confirm is a person's word that the machine is off. The workloads are then released without any device's proof.
                  If the machine is in fact running, its disks can be corrupted.
                properties:
                  at:
                    description: At is when you saw the machine off, such as 2026-01-31T03:00:00Z.
                    format: date-time
                    pattern: ^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]+)?(Z|[+-](0[0-9]|1[0-4]):[0-5][0-9])$
                    type: string
                  by:
                    description: By is your user name, as `kubectl auth whoami` prints
                      it. Admission refuses any other.
                    maxLength: 512
                    minLength: 1
                    type: string
                required:
                - at
                - by
                type: object
              dryRun:
                description: DryRun makes each step probe and report, and change nothing.
                type: boolean
              hold:
                description: 'Hold keeps the node Fenced after the steps: nothing
                  is undone until it is unset.'
                type: boolean
              inputs:
                additionalProperties:
                  description: Value is the text of a parameter, an input or an output.
                  maxLength: 8192
                  type: string
                description: Inputs are given to CEL as fence.inputs.
                maxProperties: 32
                type: object
              interventions:
                description: Interventions record who confirmed, approved, retried
                  or cancelled, oldest first. They change nothing themselves.
                items:
                  description: Intervention is one thing that a person told a fence.
                  properties:
                    at:
                      description: At is when, such as 2026-01-31T03:00:00Z.
                      format: date-time
                      pattern: ^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]+)?(Z|[+-](0[0-9]|1[0-4]):[0-5][0-9])$
                      type: string
                    by:
                      description: By is your user name, as `kubectl auth whoami`
                        prints it. Admission refuses any other.
                      maxLength: 512
                      type: string
                    reason:
                      description: Reason is why, in their words.
                      maxLength: 1024
                      type: string
                    step:
                      description: Step is what was approved or retried.
                      maxLength: 253
                      type: string
                    verb:
                      description: Verb is what they did.
                      enum:
                      - Confirm
                      - Approve
                      - Retry
                      - Cancel
                      type: string
                  required:
                  - at
                  - verb
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-type: atomic
              nodeName:
                description: NodeName is the node to fence. It cannot change.
                maxLength: 253
                pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                type: string
              nodeUID:
                description: NodeUID, when set, keeps the fence from touching another
                  Node of the same name.
                maxLength: 64
                type: string
              policyName:
                description: |-
                  PolicyName is a FencePolicy, or fence-config-<node> for the node's ConfigMap. It defaults to the node's best plan
                  that releases workloads.
                maxLength: 266
                type: string
              reason:
                description: Reason says why the fence was posted.
                maxLength: 1024
                type: string
              retry:
                description: Retry gives a step that gave up, or that waits to retry,
                  a fresh start each time the number changes.
                format: int32
                maximum: 1000000
                minimum: 0
                type: integer
              triggered:
                description: Triggered marks a fence that the controller posted. It
                  acts only while its plan's trigger holds.
                type: boolean
            required:
            - nodeName
            type: object
            x-kubernetes-validations:
            - message: 'nodeName and nodeUID cannot change: post another NodeFence'
              rule: self.nodeName == oldSelf.nodeName && has(self.nodeUID) == has(oldSelf.nodeUID)
                && (!has(self.nodeUID) || self.nodeUID == oldSelf.nodeUID)
            - message: 'policyName cannot change: cancel this NodeFence and post another'
              rule: has(self.policyName) == has(oldSelf.policyName) && (!has(self.policyName)
                || self.policyName == oldSelf.policyName)
            - message: 'triggered, dryRun and check cannot change: post another NodeFence'
              rule: self.?triggered.orValue(false) == oldSelf.?triggered.orValue(false)
                && self.?dryRun.orValue(false) == oldSelf.?dryRun.orValue(false) &&
                self.?check.orValue(false) == oldSelf.?check.orValue(false)
            - message: 'a cancelled fence cannot be resumed: post another NodeFence'
              rule: self.?cancel.orValue(false) || !oldSelf.?cancel.orValue(false)
          status:
            description: Status is the fence's whole progress.
            properties:
              attempt:
                description: Attempt is that step's attempt out of those allowed,
                  such as 2/6.
                maxLength: 32
                type: string
              conditions:
                description: Conditions holds Succeeded, which stays Unknown while
                  the fence works, and Stalled.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 8
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              confirmation:
                description: Confirmation is what became of spec.confirm.
                properties:
                  at:
                    description: At is when you saw the machine off, such as 2026-01-31T03:00:00Z.
                    format: date-time
                    pattern: ^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]+)?(Z|[+-](0[0-9]|1[0-4]):[0-5][0-9])$
                    type: string
                  by:
                    description: By is your user name, as `kubectl auth whoami` prints
                      it. Admission refuses any other.
                    maxLength: 512
                    minLength: 1
                    type: string
                  seenAt:
                    description: SeenAt is when the controller first saw it.
                    format: date-time
                    pattern: T[0-9:]{8}\.[0-9]{6}(Z|[+-](0[0-9]|1[0-4]):[0-5][0-9])$
                    type: string
                  state:
                    description: State is Standing, Refused (the node was heard from)
                      or Lapsed (ten minutes passed).
                    enum:
                    - Standing
                    - Refused
                    - Lapsed
                    type: string
                required:
                - at
                - by
                - seenAt
                - state
                type: object
              endedAt:
                description: EndedAt is when the incident ended. Only an undo with
                  its own time, such as an expiring cordon's, runs later.
                format: date-time
                pattern: T[0-9:]{8}\.[0-9]{6}(Z|[+-](0[0-9]|1[0-4]):[0-5][0-9])$
                type: string
              internal:
                description: Internal is the controller's own record. Its fields may
                  change in any release.
                properties:
                  attended:
                    description: |-
                      Attended says that a pause, maintenance or a hold is in force, and AttendedAt when a person last ended one or
                      edited the fence.
                    type: boolean
                  attendedAt:
                    format: date-time
                    type: string
                  checked:
                    description: Checked identifies the config that a check was begun
                      with.
                    maxLength: 32
                    type: string
                  confirmedHeartbeat:
                    description: ConfirmedHeartbeat is the node's last heartbeat when
                      the controller first saw the confirm.
                    maxLength: 256
                    type: string
                  flapping:
                    description: Flapping is set when the flap limit held this fence.
                      It stays held until a person approves.
                    type: boolean
                  interrupted:
                    description: Interrupted says that the trigger cleared after the
                      fence began, so its grace period must pass again.
                    type: boolean
                  resetHeartbeat:
                    description: ResetHeartbeat is the node's last heartbeat when
                      a probe found that its watchdog had reset it.
                    maxLength: 256
                    type: string
                  shares:
                    description: Shares names the fence whose power cycle answered
                      this request too.
                    maxLength: 253
                    type: string
                  shutdownReport:
                    description: |-
                      ShutdownReport is the kubelet's report in which it announced a shutdown. Kubernetes overwrites those words once the
                      node is silent.
                    maxLength: 256
                    type: string
                  stoppedHeartbeat:
                    description: |-
                      StoppedHeartbeat is the node's last heartbeat when it was switched off or proven stopped. Any other means that
                      it is back.
                    maxLength: 256
                    type: string
                  wasSilent:
                    description: WasSilent says that the node was silent during a
                      requested fence, which may then end when the node returns.
                    type: boolean
                type: object
              lastHeardAt:
                description: LastHeardAt is when the controller last saw a heartbeat
                  before the fence began.
                format: date-time
                pattern: T[0-9:]{8}\.[0-9]{6}(Z|[+-](0[0-9]|1[0-4]):[0-5][0-9])$
                type: string
              message:
                description: Message says what is happening, and what would move the
                  fence on.
                maxLength: 2048
                type: string
              nodeUID:
                description: NodeUID pins the fence to one Node object.
                maxLength: 64
                type: string
              observedRetry:
                description: ObservedRetry is the last spec.retry that was acted on.
                format: int32
                type: integer
              outcome:
                description: Outcome is how the incident ended.
                enum:
                - Recovered
                - NotNeeded
                - Cancelled
                - NodeDeleted
                - CheckPassed
                - CheckFailed
                type: string
              phase:
                description: Phase sums the fence up for people. The controller never
                  reads it back.
                enum:
                - Suspected
                - Fencing
                - Held
                - Fenced
                - Recovering
                - Recovered
                - GaveUp
                - Cancelled
                - Checking
                - Checked
                type: string
              plan:
                description: Plan is where the steps came from, frozen when the fence
                  began.
                properties:
                  dryRun:
                    description: DryRun says that the steps only probe.
                    type: boolean
                  kind:
                    description: Kind is FencePolicy or ConfigMap; or Node, for a
                      fence that takes back marks which it found there.
                    enum:
                    - FencePolicy
                    - ConfigMap
                    - Node
                    type: string
                  maxConcurrent:
                    description: MaxConcurrent is how many nodes the plan may hold
                      at once; 0 is no limit of its own.
                    format: int32
                    type: integer
                  name:
                    description: Name is that object's name.
                    maxLength: 266
                    type: string
                  priority:
                    description: Priority is the plan's rank.
                    format: int32
                    type: integer
                  recover:
                    description: Recover says when the node counts as well, with defaults
                      filled in.
                    properties:
                      for:
                        description: For is how long the node must be well. It defaults
                          to the cluster's recover_timeout.
                        maxLength: 32
                        pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4})$
                        type: string
                      when:
                        description: When is CEL over node, lease, events and pods.
                          It defaults to the trigger being false.
                        maxLength: 4096
                        type: string
                    type: object
                  trigger:
                    description: Trigger is the plan's trigger, with defaults filled
                      in.
                    properties:
                      for:
                        description: For is how long When must hold without a break.
                          It defaults to the cluster's grace_timeout.
                        maxLength: 32
                        pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4})$
                        type: string
                      include:
                        description: Include lets the trigger fire on nodes that are
                          otherwise left alone.
                        items:
                          description: NodeState is a state in which no trigger fires
                            unless it opts in.
                          enum:
                          - Joining
                          - ShuttingDown
                          - InMaintenance
                          type: string
                        maxItems: 3
                        type: array
                        x-kubernetes-list-type: set
                      lease:
                        description: Lease makes the CEL variable `lease` follow some
                          daemon's own Lease, named after the node, instead of the
                          kubelet's.
                        properties:
                          namespace:
                            description: Namespace holds one Lease per node, named
                              after it.
                            maxLength: 63
                            minLength: 1
                            type: string
                          timeout:
                            description: Timeout is the silence after which the Lease
                              is stale. It defaults to the cluster's lease_timeout.
                            maxLength: 32
                            pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4})$
                            type: string
                        required:
                        - namespace
                        type: object
                      patience:
                        description: Patience is the least wait before a machine that
                          still has power is switched off or isolated, whatever For
                          says.
                        properties:
                          bothSilent:
                            description: |-
                              BothSilent is for a node whose keeper is silent as well. It defaults to Silent if that is set, and otherwise to the
                              cluster's patience_both_silent.
                            maxLength: 32
                            pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4})$
                            type: string
                          notReady:
                            description: NotReady is for a node that heartbeats, but
                              is not Ready. It defaults to the cluster's patience_not_ready.
                            maxLength: 32
                            pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4})$
                            type: string
                          planned:
                            description: |-
                              Planned lengthens both for a node that has announced a shutdown, or carries the mark of a planned reboot or drain.
                              It defaults to the cluster's patience_planned.
                            maxLength: 32
                            pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4})$
                            type: string
                          silent:
                            description: Silent counts from the node's last heartbeat.
                              It defaults to the cluster's patience_silent.
                            maxLength: 32
                            pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4})$
                            type: string
                        type: object
                      when:
                        description: When is CEL over node, lease, events and pods.
                        maxLength: 4096
                        minLength: 1
                        type: string
                    required:
                    - when
                    type: object
                required:
                - kind
                - name
                type: object
              pods:
                description: Pods are those that the release deleted, and what replaced
                  them.
                items:
                  description: ReleasedPod is a pod that a release deleted.
                  properties:
                    name:
                      description: Name is the pod's.
                      maxLength: 253
                      type: string
                    namespace:
                      description: Namespace is the pod's.
                      maxLength: 63
                      type: string
                    nodeName:
                      description: NodeName is where that runs.
                      maxLength: 253
                      type: string
                    owner:
                      description: Owner is its controller, such as StatefulSet/db.
                        Nothing replaces a pod that has none.
                      maxLength: 317
                      type: string
                    readyAt:
                      description: ReadyAt is when that became Ready. The controller
                        looks for an hour after the release.
                      format: date-time
                      pattern: T[0-9:]{8}\.[0-9]{6}(Z|[+-](0[0-9]|1[0-4]):[0-5][0-9])$
                      type: string
                    replacement:
                      description: Replacement is the pod that its owner made in its
                        place.
                      maxLength: 253
                      type: string
                  required:
                  - name
                  - namespace
                  type: object
                maxItems: 512
                type: array
                x-kubernetes-list-type: atomic
              proof:
                description: Proof is the weakest kind of proof behind the release.
                enum:
                - Observed
                - Inferred
                - Confirmed
                type: string
              proofs:
                description: Proofs are what the release was permitted on.
                items:
                  description: Proof is one reason to believe that the machine has
                    stopped.
                  properties:
                    at:
                      description: At is when it was asked for.
                      format: date-time
                      pattern: T[0-9:]{8}\.[0-9]{6}(Z|[+-](0[0-9]|1[0-4]):[0-5][0-9])$
                      type: string
                    by:
                      description: By is the step that saw it, or the person who confirmed
                        it.
                      maxLength: 512
                      type: string
                    kind:
                      description: Kind says how strong it is.
                      enum:
                      - Observed
                      - Inferred
                      - Confirmed
                      type: string
                    message:
                      description: Message is what the agent said.
                      maxLength: 1024
                      type: string
                    verified:
                      description: Verified says that the agent matched the machine's
                        identity with the node's.
                      type: boolean
                  required:
                  - at
                  - by
                  - kind
                  type: object
                maxItems: 128
                type: array
                x-kubernetes-list-type: atomic
              reason:
                description: Reason is a fixed word for what the fence is doing or
                  waiting for.
                maxLength: 63
                type: string
              recoveringAt:
                description: RecoveringAt is when the node had been well for long
                  enough, and putting things back began.
                format: date-time
                pattern: T[0-9:]{8}\.[0-9]{6}(Z|[+-](0[0-9]|1[0-4]):[0-5][0-9])$
                type: string
              releasedAt:
                description: ReleasedAt is when the release finished.
                format: date-time
                pattern: T[0-9:]{8}\.[0-9]{6}(Z|[+-](0[0-9]|1[0-4]):[0-5][0-9])$
                type: string
              returnedAt:
                description: ReturnedAt is when a node that had been stopped was heard
                  from again.
                format: date-time
                pattern: T[0-9:]{8}\.[0-9]{6}(Z|[+-](0[0-9]|1[0-4]):[0-5][0-9])$
                type: string
              startedAt:
                description: StartedAt is when the grace period ended.
                format: date-time
                pattern: T[0-9:]{8}\.[0-9]{6}(Z|[+-](0[0-9]|1[0-4]):[0-5][0-9])$
                type: string
              step:
                description: Step is the step at hand.
                maxLength: 253
                type: string
              steps:
                description: Steps are the plan's steps, its recovery steps and the
                  undos, in order.
                items:
                  description: StepStatus is a step and its progress.
                  properties:
                    action:
                      description: Action is the agent's action.
                      maxLength: 63
                      type: string
                    agent:
                      description: Agent is the agent's name.
                      maxLength: 253
                      type: string
                    approval:
                      description: Approval blocks the step until a person approves
                        it.
                      type: boolean
                    attempts:
                      description: Attempts are the latest attempts that ran, oldest
                        first.
                      items:
                        description: Attempt is one run of a step.
                        properties:
                          finishedAt:
                            description: FinishedAt is when the controller saw it
                              end.
                            format: date-time
                            pattern: T[0-9:]{8}\.[0-9]{6}(Z|[+-](0[0-9]|1[0-4]):[0-5][0-9])$
                            type: string
                          job:
                            description: Job is the Job that ran it.
                            maxLength: 63
                            type: string
                          message:
                            description: Message is its last output.
                            maxLength: 1024
                            type: string
                          outcome:
                            description: Outcome is how it ended.
                            enum:
                            - Succeeded
                            - Failed
                            - Fatal
                            - NotYet
                            - Aborted
                            - Lost
                            type: string
                          startedAt:
                            description: StartedAt is when the controller saw it begin.
                            format: date-time
                            pattern: T[0-9:]{8}\.[0-9]{6}(Z|[+-](0[0-9]|1[0-4]):[0-5][0-9])$
                            type: string
                        required:
                        - job
                        - startedAt
                        type: object
                      maxItems: 8
                      type: array
                      x-kubernetes-list-type: atomic
                    changed:
                      description: Changed says that the step changed something, or
                        was about to when its executor was lost.
                      type: boolean
                    delay:
                      description: Delay is a wait before the step starts.
                      maxLength: 32
                      pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4})$
                      type: string
                    effect:
                      description: Effect is the action's effect.
                      enum:
                      - Observe
                      - Restore
                      - Disrupt
                      - Stop
                      - Release
                      type: string
                    failures:
                      description: Failures counts the failed attempts since the step
                        began or was retried by a person.
                      format: int32
                      type: integer
                    fallbackFor:
                      description: FallbackFor names the step that must give up for
                        this one to run.
                      maxLength: 253
                      type: string
                    finishedAt:
                      description: FinishedAt is when it succeeded, gave up or was
                        skipped.
                      format: date-time
                      pattern: T[0-9:]{8}\.[0-9]{6}(Z|[+-](0[0-9]|1[0-4]):[0-5][0-9])$
                      type: string
                    internal:
                      description: Internal is the controller's own record. Its fields
                        may change in any release.
                      properties:
                        answered:
                          description: Answered says that the device has accepted
                            us in this fence.
                          type: boolean
                        askAgainAt:
                          description: AskAgainAt is unset once further logins could
                            lock the account.
                          format: date-time
                          type: string
                        jobs:
                          description: Jobs counts the Jobs made for this step. The
                            next one's name derives from it.
                          format: int32
                          type: integer
                        missingSecret:
                          description: MissingSecret says that the step last failed
                            for want of a Secret.
                          type: boolean
                        offAt:
                          description: OffAt is the node's last heartbeat when a check
                            read its device as off. A later one shows that the device
                            is wrong.
                          maxLength: 256
                          type: string
                        open:
                          description: Open lists the Jobs that may still act or report,
                            oldest first.
                          items:
                            description: OpenJob is the controller's record of a Job,
                              written before the Job is made.
                            properties:
                              dismissed:
                                description: Dismissed says that the Job is no longer
                                  wanted, and will never be permitted again.
                                type: boolean
                              name:
                                description: Name is the name of the Job and of its
                                  FenceAttempt.
                                maxLength: 63
                                type: string
                              permitted:
                                description: Permitted is set before the Job is first
                                  allowed to act.
                                type: boolean
                              recorded:
                                description: Recorded says that the Job's outcome
                                  is in Attempts.
                                type: boolean
                              settled:
                                description: Settled says that nothing which the Job
                                  sent can still take effect.
                                type: boolean
                            required:
                            - name
                            type: object
                          maxItems: 16
                          type: array
                          x-kubernetes-list-type: atomic
                        probeError:
                          description: ProbeError is why the latest probe of the device
                            failed, until one succeeds.
                          maxLength: 1024
                          type: string
                        refusals:
                          description: Refusals counts the fatal answers since the
                            device last accepted us.
                          format: int32
                          type: integer
                        refused:
                          description: Refused says that the device gave a fatal answer.
                            It is not asked again before AskAgainAt, a retry or a
                            change of config.
                          type: boolean
                        resumes:
                          description: Resumes says that a step which gave up goes
                            on if its device answers a probe.
                          type: boolean
                        revision:
                          description: Revision identifies the config that last failed.
                            Mending the config gives the step a fresh start.
                          maxLength: 32
                          type: string
                        seenOn:
                          description: SeenOn identifies the config and the boot under
                            which a check found the device on, and the machine to
                            be this node's.
                          maxLength: 32
                          type: string
                        until:
                          description: Until is when a power step stops going on by
                            itself, and needs a retry.
                          format: date-time
                          type: string
                        unverified:
                          description: Unverified says that the device answered a
                            check without showing that it is this node's.
                          type: boolean
                        wrongDevice:
                          description: WrongDevice says that the device read off while
                            the node went on heartbeating.
                          type: boolean
                      type: object
                    message:
                      description: Message is the step's last output, or why it was
                        skipped.
                      maxLength: 1024
                      type: string
                    name:
                      description: Name is unique in the fence.
                      maxLength: 253
                      type: string
                    optional:
                      description: Optional lets the fence go on if the step fails.
                      type: boolean
                    outputs:
                      additionalProperties:
                        description: Value is the text of a parameter, an input or
                          an output.
                        maxLength: 8192
                        type: string
                      description: Outputs are what the agent returned.
                      maxProperties: 16
                      type: object
                    proves:
                      description: Proves says that the step succeeds only by reading
                        the machine as stopped.
                      type: boolean
                    reachedAt:
                      description: ReachedAt is when the step's turn came.
                      format: date-time
                      pattern: T[0-9:]{8}\.[0-9]{6}(Z|[+-](0[0-9]|1[0-4]):[0-5][0-9])$
                      type: string
                    retries:
                      description: Retries is the number of attempts after the first.
                      format: int32
                      type: integer
                    retryAt:
                      description: RetryAt is the earliest time of the next attempt.
                      format: date-time
                      pattern: T[0-9:]{8}\.[0-9]{6}(Z|[+-](0[0-9]|1[0-4]):[0-5][0-9])$
                      type: string
                    reverses:
                      description: |-
                        Reverses names the step that this one takes back: the off of a reboot, or the step of an undo. It runs only if
                        that step changed something.
                      maxLength: 253
                      type: string
                    source:
                      description: Source says where the step's parameters are. While
                        the plan still has this step, its present source is used instead.
                      properties:
                        configMaps:
                          description: ConfigMaps hold method and template properties.
                            A later one wins.
                          items:
                            maxLength: 253
                            type: string
                          maxItems: 32
                          type: array
                          x-kubernetes-list-type: atomic
                        params:
                          additionalProperties:
                            description: Value is the text of a parameter, an input
                              or an output.
                            maxLength: 8192
                            type: string
                          description: Params are the policy's own values.
                          maxProperties: 64
                          type: object
                        paramsFrom:
                          additionalProperties:
                            description: Expression is CEL source.
                            maxLength: 4096
                            type: string
                          description: ParamsFrom are computed with CEL for each attempt.
                          maxProperties: 64
                          type: object
                        podTemplate:
                          description: PodTemplate is the PodTemplate for the step's
                            Jobs.
                          maxLength: 253
                          type: string
                        secrets:
                          description: Secrets hold one parameter per key. A later
                            one wins.
                          items:
                            description: SecretSource is a Secret in nodefence's namespace.
                            properties:
                              name:
                                description: Name is the Secret's name.
                                maxLength: 253
                                type: string
                              optional:
                                description: Optional lets the Secret be missing.
                                type: boolean
                            required:
                            - name
                            type: object
                          maxItems: 8
                          type: array
                          x-kubernetes-list-type: atomic
                      type: object
                    stage:
                      description: Stage says when the step runs.
                      enum:
                      - Isolation
                      - Fence
                      - Recovery
                      - Undo
                      type: string
                    startedAt:
                      description: StartedAt is when its first attempt began.
                      format: date-time
                      pattern: T[0-9:]{8}\.[0-9]{6}(Z|[+-](0[0-9]|1[0-4]):[0-5][0-9])$
                      type: string
                    state:
                      description: State is where the step stands.
                      enum:
                      - Pending
                      - Running
                      - Succeeded
                      - Failed
                      - Skipped
                      type: string
                    timeout:
                      description: Timeout bounds one call of the agent.
                      maxLength: 32
                      pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4})$
                      type: string
                    undo:
                      description: Undo is the action that takes this one back.
                      maxLength: 63
                      type: string
                    undoAt:
                      description: UndoAt is when the step will be undone, if its
                        agent chose a time.
                      format: date-time
                      pattern: T[0-9:]{8}\.[0-9]{6}(Z|[+-](0[0-9]|1[0-4]):[0-5][0-9])$
                      type: string
                    when:
                      description: When is CEL that skips the step if false.
                      maxLength: 4096
                      type: string
                  required:
                  - action
                  - agent
                  - effect
                  - name
                  - stage
                  - state
                  type: object
                maxItems: 256
                type: array
                x-kubernetes-list-type: atomic
              suspectedAt:
                description: SuspectedAt is when the controller took the fence up.
                format: date-time
                pattern: T[0-9:]{8}\.[0-9]{6}(Z|[+-](0[0-9]|1[0-4]):[0-5][0-9])$
                type: string
              type:
                description: Type tells a real fence from a repair, a dry run and
                  a check.
                enum:
                - Fence
                - Repair
                - DryRun
                - Check
                type: string
              waits:
                description: Waits are the times for which a pause, a guard, a person
                  or another fence kept this one back, oldest first.
                items:
                  description: Wait is a time for which a fence was blocked.
                  properties:
                    message:
                      description: Message is what the fence said as it began.
                      maxLength: 1024
                      type: string
                    reason:
                      description: Reason is the status.reason of that time.
                      maxLength: 63
                      type: string
                    since:
                      description: Since is when it began. That is before the fence
                        was posted, if its node was paused or in maintenance.
                      format: date-time
                      pattern: T[0-9:]{8}\.[0-9]{6}(Z|[+-](0[0-9]|1[0-4]):[0-5][0-9])$
                      type: string
                    until:
                      description: Until is when it ended.
                      format: date-time
                      pattern: T[0-9:]{8}\.[0-9]{6}(Z|[+-](0[0-9]|1[0-4]):[0-5][0-9])$
                      type: string
                  required:
                  - reason
                  - since
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-type: atomic
            type: object
        required:
        - spec
        type: object
    selectableFields:
    - jsonPath: .spec.nodeName
    - jsonPath: .status.type
    served: true
    storage: true
    subresources:
      status: {}
