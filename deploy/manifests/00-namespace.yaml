apiVersion: v1
kind: Namespace
metadata:
  name: nodefence-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
