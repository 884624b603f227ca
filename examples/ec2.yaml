# Every node of a cluster on EC2. An instance with local disks is not stopped, as that erases them: see docs/agents/ec2.md.
apiVersion: v1
kind: Secret
metadata: {name: ec2, namespace: nodefence-system}
stringData: {access_key: AKIAEXAMPLE, secret_key: change-me}
---
apiVersion: nodefence.io/v1alpha1
kind: FencePolicy
metadata: {name: ec2}
spec:
  selector: {matchLabels: {topology.kubernetes.io/region: eu-west-1}}
  trigger: {when: "!node.ready || lease.stale"}
  steps:
  - name: power
    agent: fence_aws
    secretName: ec2
    params: {region: eu-west-1}
    paramsFrom:
      plug: node.providerID.find('i-[0-9a-f]{8,17}$')   # of aws:///eu-west-1a/i-0123456789abcdef0
    timeout: 10m   # an instance on a sick host can take minutes to stop
  - {name: release, agent: out-of-service}
