apiVersion: nodefence.io/v1alpha1
kind: FenceAgent
metadata:
  name: power-strip
spec:
  image: registry.example/power-strip:v1
  description:
    name: power-strip
    summary: Switches one outlet of an HTTP power strip.
    params:
    - name: url
      required: true
    - name: outlet
      type: int
      required: true
    - name: username
      default: fencer
    - name: password
      required: true
      secret: true
    actions:
    - name: "off"
      effect: Stop
      proves: true
    - name: "on"
      effect: Restore
