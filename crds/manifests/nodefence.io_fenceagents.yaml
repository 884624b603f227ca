---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: fenceagents.nodefence.io
spec:
  group: nodefence.io
  names:
    categories:
    - fencing
    kind: FenceAgent
    listKind: FenceAgentList
    plural: fenceagents
    singular: fenceagent
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.image
      name: Image
      type: string
    - jsonPath: .spec.description.summary
      name: Summary
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: FenceAgent registers a custom agent under this object's name.
          `kubectl nodefence agent describe` prints one.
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
            description: Spec says where the agent is and what it can do.
            properties:
              command:
                description: Command starts the plugin inside the image. It defaults
                  to ["/agent"].
                items:
                  maxLength: 512
                  type: string
                maxItems: 16
                type: array
                x-kubernetes-list-type: atomic
              description:
                description: Description is what `PLUGIN describe` prints. A plugin
                  that describes itself differently is refused.
                properties:
                  actions:
                    description: Actions are what the agent can do.
                    items:
                      description: AgentAction describes one action.
                      properties:
                        effect:
                          description: Effect decides which guards and proof the action
                            needs.
                          enum:
                          - Observe
                          - Restore
                          - Disrupt
                          - Stop
                          - Release
                          type: string
                        help:
                          description: Help says what it does.
                          maxLength: 1024
                          type: string
                        name:
                          description: Name is what a step's action says.
                          maxLength: 63
                          type: string
                        provedBy:
                          description: ProvedBy names the action that supplies this
                            Release's proof.
                          maxLength: 63
                          type: string
                        proves:
                          description: Proves says that the action succeeds only by
                            reading the machine as stopped.
                          type: boolean
                        timeout:
                          description: Timeout bounds one call. It defaults to one
                            minute.
                          maxLength: 32
                          pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4})$
                          type: string
                        undo:
                          description: Undo names the action that takes this one back.
                          maxLength: 63
                          type: string
                      required:
                      - effect
                      - name
                      type: object
                    maxItems: 32
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: atomic
                  defaultAction:
                    description: DefaultAction is used when a step names none.
                    maxLength: 63
                    type: string
                  name:
                    description: Name is the agent's name inside its plugin.
                    maxLength: 63
                    type: string
                  params:
                    description: Params are the agent's parameters.
                    items:
                      description: AgentParam describes one parameter.
                      properties:
                        aliases:
                          description: Aliases are other names for the parameter.
                          items:
                            maxLength: 63
                            type: string
                          maxItems: 8
                          type: array
                          x-kubernetes-list-type: atomic
                        choices:
                          description: Choices are the only values allowed.
                          items:
                            maxLength: 253
                            type: string
                          maxItems: 64
                          type: array
                          x-kubernetes-list-type: atomic
                        default:
                          description: Default is used when no value is given.
                          maxLength: 1024
                          type: string
                        help:
                          description: Help says what it is for.
                          maxLength: 1024
                          type: string
                        name:
                          description: Name is the parameter's key in configs.
                          maxLength: 63
                          type: string
                        required:
                          description: Required makes a missing value fatal.
                          type: boolean
                        secret:
                          description: Secret keeps the value out of messages, outputs
                            and logs.
                          type: boolean
                        type:
                          description: Type defaults to string.
                          enum:
                          - string
                          - bool
                          - int
                          - duration
                          - list
                          type: string
                      required:
                      - name
                      type: object
                    maxItems: 128
                    type: array
                    x-kubernetes-list-type: atomic
                  summary:
                    description: Summary says what the agent is for.
                    maxLength: 1024
                    type: string
                required:
                - actions
                - name
                type: object
              image:
                description: 'Image holds the plugin. It needs nothing else: the executor
                  is copied in when a Job starts.'
                maxLength: 512
                minLength: 1
                type: string
              serviceAccountName:
                description: |-
                  ServiceAccountName is for an agent that calls the Kubernetes API. It lives in nodefence's namespace and must be
                  bound to the Role nodefence-executor there. The default has no rights beyond its own attempt.
                maxLength: 253
                type: string
            required:
            - description
            - image
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
