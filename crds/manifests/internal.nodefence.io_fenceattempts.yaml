---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: fenceattempts.internal.nodefence.io
spec:
  group: internal.nodefence.io
  names:
    kind: FenceAttempt
    listKind: FenceAttemptList
    plural: fenceattempts
    singular: fenceattempt
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.task.node.name
      name: Node
      type: string
    - jsonPath: .spec.task.step
      name: Step
      type: string
    - jsonPath: .status.claimed
      name: Claimed
      type: boolean
    - jsonPath: .status.result.outcome
      name: Outcome
      type: string
    - jsonPath: .spec.job
      name: Shared Job
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          FenceAttempt is one Job's task, permit, claim and result. The controller writes the spec and the executor the
          status, both with a version check, so of a revocation and a claim exactly one wins.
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
            description: Spec is the controller's side.
            properties:
              dismissed:
                description: Dismissed tells the executor to stop and exit.
                type: boolean
              job:
                description: Job names the Job that this attempt shares with others.
                  Without it, the Job has the attempt's name.
                maxLength: 63
                type: string
              look:
                description: Probe asks for a fresh reading of the device, each time
                  it changes.
                properties:
                  controller:
                    description: Controller identifies the process that asked. No
                      other can tell the stamp's age.
                    maxLength: 128
                    type: string
                  epoch:
                    description: Epoch changes whenever something that could switch
                      the machine on is permitted, or settles.
                    maxLength: 32
                    type: string
                  heartbeat:
                    description: Heartbeat is the node's last heartbeat as then known.
                    maxLength: 256
                    type: string
                  micros:
                    description: Micros is that process's time, in microseconds since
                      1970.
                    format: int64
                    type: integer
                required:
                - controller
                - micros
                type: object
              outputs:
                additionalProperties:
                  description: Value is the text of a parameter, an input or an output.
                  maxLength: 8192
                  type: string
                description: Outputs are the fence's outputs so far, for a probe.
                maxProperties: 1024
                type: object
              permit:
                description: Permit allows the executor to claim the attempt and act.
                  Removing it revokes it.
                properties:
                  beat:
                    description: Keepalive is the keepalive that the permit answers.
                    format: int64
                    type: integer
                  heartbeat:
                    description: Heartbeat, on a release, must still be the node's
                      last heartbeat before every write.
                    type: string
                  issued:
                    description: Issued dates the permit that was claimed, and so
                      the result.
                    properties:
                      controller:
                        description: Controller identifies the process that asked.
                          No other can tell the stamp's age.
                        maxLength: 128
                        type: string
                      epoch:
                        description: Epoch changes whenever something that could switch
                          the machine on is permitted, or settles.
                        maxLength: 32
                        type: string
                      heartbeat:
                        description: Heartbeat is the node's last heartbeat as then
                          known.
                        maxLength: 256
                        type: string
                      micros:
                        description: Micros is that process's time, in microseconds
                          since 1970.
                        format: int64
                        type: integer
                    required:
                    - controller
                    - micros
                    type: object
                  lifetime:
                    description: Lifetime counts from when that keepalive was sent.
                    maxLength: 32
                    pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4})$
                    type: string
                  outputs:
                    additionalProperties:
                      description: Value is the text of a parameter, an input or an
                        output.
                      maxLength: 8192
                      type: string
                    description: Outputs are the outputs of the earlier steps.
                    type: object
                  proofs:
                    description: Proofs are what a release rests on.
                    items:
                      description: Proof is one reason to believe that the machine
                        has stopped.
                      properties:
                        at:
                          description: At is when it was asked for.
                          format: date-time
                          pattern: T[0-9:]{8}\.[0-9]{6}(Z|[+-](0[0-9]|1[0-4]):[0-5][0-9])$
                          type: string
                        by:
                          description: By is the step that saw it, or the person who
                            confirmed it.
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
                    type: array
                    x-kubernetes-list-type: atomic
                  waited:
                    description: Waited is how long the step ran before this attempt.
                    maxLength: 32
                    pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4})$
                    type: string
                required:
                - beat
                - issued
                - lifetime
                type: object
              sequence:
                description: Sequence is the Job's number within its step, from 1.
                format: int32
                type: integer
              task:
                description: Task is what to run.
                properties:
                  action:
                    description: Action is the agent's action.
                    type: string
                  agent:
                    description: Agent is the agent's name inside its plugin.
                    type: string
                  computed:
                    additionalProperties:
                      description: Value is the text of a parameter, an input or an
                        output.
                      maxLength: 8192
                      type: string
                    description: Computed holds the parameters that CEL gave.
                    type: object
                  dryRun:
                    description: DryRun has the executor call Check in place of Run.
                    type: boolean
                  effect:
                    description: Effect is the action's effect.
                    enum:
                    - Observe
                    - Restore
                    - Disrupt
                    - Stop
                    - Release
                    type: string
                  fence:
                    description: Fence is the NodeFence's name.
                    type: string
                  node:
                    description: Node is the node to act on.
                    properties:
                      name:
                        description: Name is the Node's name.
                        type: string
                      providerID:
                        description: ProviderID is the Node's spec.providerID.
                        type: string
                      systemUUID:
                        description: SystemUUID is the UUID that its kubelet reported.
                        type: string
                      uid:
                        description: UID is the Node's UID.
                        type: string
                    required:
                    - name
                    - uid
                    type: object
                  outline:
                    description: Outline is how the plugin must describe itself.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  proves:
                    description: Proves says that the action succeeds only by reading
                      Stopped. Its executor then stays to answer looks.
                    type: boolean
                  reason:
                    description: Reason is why the node is being fenced.
                    type: string
                  revision:
                    description: Revision changes when a ConfigMap or PodTemplate
                      behind the task does, so that a waiting Job is replaced.
                    type: string
                  runner:
                    description: Runner says what the Job runs.
                    properties:
                      command:
                        description: Command starts the plugin.
                        items:
                          type: string
                        type: array
                        x-kubernetes-list-type: atomic
                      family:
                        description: 'Family picks the image: Builtin, ClusterLabs,
                          Script or Custom.'
                        type: string
                      image:
                        description: Image is a custom agent's image, or a script's
                          own.
                        type: string
                      serviceAccountName:
                        description: ServiceAccountName is the Job's identity.
                        type: string
                    required:
                    - command
                    - family
                    - serviceAccountName
                    type: object
                  source:
                    description: 'Source says where the parameters are. Its ParamsFrom
                      is empty: their values are in Computed.'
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
                        description: Secrets hold one parameter per key. A later one
                          wins.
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
                  step:
                    description: Step is the step's name.
                    type: string
                  timeout:
                    description: Timeout bounds one call of the agent.
                    maxLength: 32
                    pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4})$
                    type: string
                required:
                - action
                - agent
                - effect
                - fence
                - node
                - runner
                - step
                type: object
            required:
            - sequence
            - task
            type: object
            x-kubernetes-validations:
            - message: a dismissal is final
              rule: self.?dismissed.orValue(false) || !oldSelf.?dismissed.orValue(false)
          status:
            description: Status is the executor's side.
            properties:
              acted:
                description: Acted is written before the first change is sent.
                type: boolean
              beat:
                description: Keepalive grows while the executor lives.
                format: int64
                type: integer
              claimed:
                description: Claimed says that the executor took the permit and is
                  running the action.
                type: boolean
              executor:
                description: 'Executor is the one process that may answer: the first
                  to write here. It is the pod''s name, a slash and a random word.'
                maxLength: 128
                type: string
              progress:
                description: Progress is the agent's latest word.
                maxLength: 1024
                type: string
              reading:
                description: Reading answers the latest probe.
                properties:
                  asked:
                    description: Asked is the stamp of the question.
                    properties:
                      controller:
                        description: Controller identifies the process that asked.
                          No other can tell the stamp's age.
                        maxLength: 128
                        type: string
                      epoch:
                        description: Epoch changes whenever something that could switch
                          the machine on is permitted, or settles.
                        maxLength: 32
                        type: string
                      heartbeat:
                        description: Heartbeat is the node's last heartbeat as then
                          known.
                        maxLength: 256
                        type: string
                      micros:
                        description: Micros is that process's time, in microseconds
                          since 1970.
                        format: int64
                        type: integer
                    required:
                    - controller
                    - micros
                    type: object
                  changed:
                    description: Changed says that something was changed.
                    type: boolean
                  inferred:
                    description: Inferred says that Stopped was deduced.
                    type: boolean
                  mayHaveMoved:
                    description: MayHaveMoved says that the machine could be running
                      on a host which the agent did not ask.
                    type: boolean
                  message:
                    description: Message is the agent's last word, redacted.
                    maxLength: 1024
                    type: string
                  missingSecret:
                    description: MissingSecret says that it failed for want of a Secret.
                    type: boolean
                  observed:
                    description: Observed is Running or Stopped, if the agent could
                      tell.
                    enum:
                    - Running
                    - Stopped
                    type: string
                  outcome:
                    description: Outcome is how the call ended.
                    enum:
                    - Succeeded
                    - Failed
                    - Fatal
                    - NotYet
                    - Aborted
                    - Lost
                    type: string
                  outputs:
                    additionalProperties:
                      description: Value is the text of a parameter, an input or an
                        output.
                      maxLength: 8192
                      type: string
                    description: Outputs are the agent's outputs, redacted.
                    maxProperties: 16
                    type: object
                  took:
                    description: Took is how long the call took.
                    maxLength: 32
                    pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4})$
                    type: string
                  undoAfter:
                    description: UndoAfter asks for the undo at a time of its own.
                    maxLength: 32
                    pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4})$
                    type: string
                  unsent:
                    description: Unsent says that the call failed before it reached
                      the agent, so trying again cannot lock an account.
                    type: boolean
                  verified:
                    description: Verified says that the machine's identity matched
                      the node's.
                    type: boolean
                required:
                - asked
                - outcome
                type: object
              renew:
                description: Renew asks for a permit that answers the latest keepalive.
                type: boolean
              result:
                description: Result is the action's outcome.
                properties:
                  asked:
                    description: Asked is the stamp of the question.
                    properties:
                      controller:
                        description: Controller identifies the process that asked.
                          No other can tell the stamp's age.
                        maxLength: 128
                        type: string
                      epoch:
                        description: Epoch changes whenever something that could switch
                          the machine on is permitted, or settles.
                        maxLength: 32
                        type: string
                      heartbeat:
                        description: Heartbeat is the node's last heartbeat as then
                          known.
                        maxLength: 256
                        type: string
                      micros:
                        description: Micros is that process's time, in microseconds
                          since 1970.
                        format: int64
                        type: integer
                    required:
                    - controller
                    - micros
                    type: object
                  changed:
                    description: Changed says that something was changed.
                    type: boolean
                  inferred:
                    description: Inferred says that Stopped was deduced.
                    type: boolean
                  mayHaveMoved:
                    description: MayHaveMoved says that the machine could be running
                      on a host which the agent did not ask.
                    type: boolean
                  message:
                    description: Message is the agent's last word, redacted.
                    maxLength: 1024
                    type: string
                  missingSecret:
                    description: MissingSecret says that it failed for want of a Secret.
                    type: boolean
                  observed:
                    description: Observed is Running or Stopped, if the agent could
                      tell.
                    enum:
                    - Running
                    - Stopped
                    type: string
                  outcome:
                    description: Outcome is how the call ended.
                    enum:
                    - Succeeded
                    - Failed
                    - Fatal
                    - NotYet
                    - Aborted
                    - Lost
                    type: string
                  outputs:
                    additionalProperties:
                      description: Value is the text of a parameter, an input or an
                        output.
                      maxLength: 8192
                      type: string
                    description: Outputs are the agent's outputs, redacted.
                    maxProperties: 16
                    type: object
                  took:
                    description: Took is how long the call took.
                    maxLength: 32
                    pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4})$
                    type: string
                  undoAfter:
                    description: UndoAfter asks for the undo at a time of its own.
                    maxLength: 32
                    pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4})$
                    type: string
                  unsent:
                    description: Unsent says that the call failed before it reached
                      the agent, so trying again cannot lock an account.
                    type: boolean
                  verified:
                    description: Verified says that the machine's identity matched
                      the node's.
                    type: boolean
                required:
                - asked
                - outcome
                type: object
              startupMillis:
                description: StartupMillis is how long the plugin took to start.
                format: int64
                type: integer
            type: object
            x-kubernetes-validations:
            - message: the attempt belongs to another executor
              rule: '!has(oldSelf.executor) || (has(self.executor) && self.executor
                == oldSelf.executor)'
            - message: a claim cannot be taken back
              rule: (self.?claimed.orValue(false) || !oldSelf.?claimed.orValue(false))
                && (self.?acted.orValue(false) || !oldSelf.?acted.orValue(false))
            - message: a result is written once
              rule: '!has(oldSelf.result) || (has(self.result) && self.result == oldSelf.result)'
            - message: a result needs a claim
              rule: '!has(self.result) || self.?claimed.orValue(false)'
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
