apiVersion: v2
name: nodefence
description: Proves that a failed node has stopped, releases its workloads, and puts everything back when it returns.
type: application
# `make dist` sets both from VERSION.
version: 0.0.0-dev
appVersion: v0.0.0-dev
kubeVersion: ">=1.32.0-0"
keywords: [fencing, stonith, remediation, statefulset]
annotations:
  artifacthub.io/license: Apache-2.0
