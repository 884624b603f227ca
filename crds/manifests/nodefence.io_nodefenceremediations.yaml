---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: nodefenceremediations.nodefence.io
spec:
  group: nodefence.io
  names:
    categories:
    - fencing
    kind: NodeFenceRemediation
    listKind: NodeFenceRemediationList
    plural: nodefenceremediations
    shortNames:
    - nfr
    singular: nodefenceremediation
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.nodeName
      name: Node
      type: string
    - jsonPath: .status.fenceName
      name: Fence
      type: string
    - jsonPath: .status.conditions[?(@.type=="Succeeded")].status
      name: Succeeded
      type: string
    - jsonPath: .status.conditions[?(@.type=="Succeeded")].reason
      name: Reason
      type: string
    - jsonPath: .status.conditions[?(@.type=="Succeeded")].message
      name: Message
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          NodeFenceRemediation is a health check's request to fence a node, which nodefence answers with one NodeFence,
          and with another each time that the node fails again while the request is kept.
          A NodeHealthCheck's belongs in nodefence's namespace. Its node is the one in the annotation
          remediation.medik8s.io/node-name, or else the one that the request is named after. A MachineHealthCheck's is beside
          the Machine that owns it, and has the label cluster.x-k8s.io/cluster-name.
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
            default: {}
            description: Spec is copied from the template. It cannot change.
            properties:
              dryRun:
                description: DryRun makes each step probe and report, and change nothing.
                  The request then fails, so that the next remediator runs.
                type: boolean
              inputs:
                additionalProperties:
                  description: Value is the text of a parameter, an input or an output.
                  maxLength: 8192
                  type: string
                description: Inputs are given to CEL as fence.inputs.
                maxProperties: 32
                type: object
              policyName:
                description: PolicyName is a FencePolicy. It defaults to the node's
                  best plan that releases workloads.
                maxLength: 266
                type: string
              replaceAfter:
                description: |-
                  ReplaceAfter asks Cluster API to replace a Machine whose node is not Ready this long after its workloads were
                  released and it was switched on. Without it, none is replaced. It does nothing for a NodeHealthCheck.
                maxLength: 32
                pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4})$
                type: string
            type: object
            x-kubernetes-validations:
            - message: 'a request cannot change: edit the template, and delete the
                request'
              rule: self == oldSelf
          status:
            description: Status follows the NodeFence.
            properties:
              conditions:
                description: Conditions holds Processing, and Succeeded, which stays
                  Unknown while the fence works or is held.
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
              fenceName:
                description: FenceName is the last NodeFence that was posted.
                maxLength: 253
                type: string
              healthyAt:
                description: HealthyAt is when the node was found healthy after that
                  fence. From then on, a failure gets a new one.
                format: date-time
                type: string
              nodeName:
                description: NodeName is the node that the request was taken to mean.
                maxLength: 253
                type: string
              replacementAskedAt:
                description: ReplacementAskedAt is when Cluster API was asked to replace
                  the Machine.
                format: date-time
                type: string
              shuttingDown:
                description: ShuttingDown says that the kubelet's last report since
                  then announced a shutdown, which the Node soon stops showing.
                type: boolean
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
