---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: nodefenceremediationtemplates.nodefence.io
spec:
  group: nodefence.io
  names:
    categories:
    - fencing
    kind: NodeFenceRemediationTemplate
    listKind: NodeFenceRemediationTemplateList
    plural: nodefenceremediationtemplates
    shortNames:
    - nfrt
    singular: nodefenceremediationtemplate
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.template.spec.policyName
      name: Policy
      type: string
    - jsonPath: .spec.template.spec.dryRun
      name: Dry Run
      type: boolean
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          NodeFenceRemediationTemplate is what a health check names in order to have nodefence fence its unhealthy nodes.
          A NodeHealthCheck's belongs in nodefence's namespace, and a MachineHealthCheck's in its own.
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
            description: Spec holds the template.
            properties:
              template:
                default: {}
                description: Template describes each request.
                properties:
                  spec:
                    default: {}
                    description: Spec becomes the request's spec.
                    properties:
                      dryRun:
                        description: DryRun makes each step probe and report, and
                          change nothing. The request then fails, so that the next
                          remediator runs.
                        type: boolean
                      inputs:
                        additionalProperties:
                          description: Value is the text of a parameter, an input
                            or an output.
                          maxLength: 8192
                          type: string
                        description: Inputs are given to CEL as fence.inputs.
                        maxProperties: 32
                        type: object
                      policyName:
                        description: PolicyName is a FencePolicy. It defaults to the
                          node's best plan that releases workloads.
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
                type: object
            type: object
        type: object
    served: true
    storage: true
    subresources: {}
