# The policy of the stored fences. It leaves every kind of mark on a Node.
apiVersion: nodefence.io/v1alpha1
kind: FencePolicy
metadata: {name: stored}
spec:
  selector: {matchExpressions: [{key: nvidia.com/gpu.deploy.vfio-manager, operator: Exists}]}
  trigger: {when: "!node.ready || lease.stale", for: 2s}
  steps:
  - {name: cordon, agent: cordon}
  - {name: gpu, agent: cc-mode-evict}
  - {name: power, agent: redfish, action: reboot, method: bmc, approval: true, retries: 1, timeout: 20s}
  - {name: release, agent: out-of-service}
  recover: {for: 2s}
---
apiVersion: nodefence.io/v1alpha1
kind: FencePolicy
metadata: {name: repair}
spec:
  selector: {}
  maxConcurrent: 1
  steps:
  - {name: cordon, agent: cordon, paramsFrom: {drain: fence.inputs.drain}}
  - {name: gpu, agent: cc-mode-evict}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: fence-config-expiring, namespace: nodefence-system}
data:
  config.properties: |
    trigger=lease.stale
    isolation=quarantine
    power_management=dead
---
apiVersion: v1
kind: ConfigMap
metadata: {name: fence-method-quarantine-expiring, namespace: nodefence-system}
data:
  method.properties: |
    agent_name=cordon
    expires=1m
---
# It fails before it connects, so its fallback runs.
apiVersion: v1
kind: ConfigMap
metadata: {name: fence-method-dead-expiring, namespace: nodefence-system}
data:
  method.properties: |
    agent_name=redfish
    address=bmc.invalid
    ca=/absent.pem
    username=fencer
    retries=0
    fallback=bmc
---
apiVersion: v1
kind: Secret
metadata: {name: secret-fence-method-dead-expiring, namespace: nodefence-system}
stringData: {password: unused}
---
# The rest fences nothing here, and must stay valid.
apiVersion: nodefence.io/v1alpha1
kind: FenceAgent
metadata: {name: strip}
spec:
  image: registry.example/strip:v1
  serviceAccountName: strip
  description:
    name: strip
    summary: Switches an outlet.
    params:
    - {name: outlet, type: int, required: true}
    - {name: password, secret: true}
    actions:
    - {name: "off", effect: Stop, proves: true}
    - {name: "on", effect: Restore}
---
apiVersion: nodefence.io/v1alpha1
kind: FencePolicy
metadata: {name: every-field}
spec:
  selector: {matchLabels: {absent: "true"}}
  priority: -5
  maxConcurrent: 2
  dryRun: true
  trigger:
    when: lease.stale || events.exists(e, e.reason == 'KernelOops') || pods.exists(p, p.wedged)
    for: 1m
    lease: {namespace: storage, timeout: 40s}
    include: [Joining, ShuttingDown, InMaintenance]
  steps:
  - {name: cordon, agent: cordon, optional: true, params: {expires: 1h}}
  - name: power
    agent: strip
    action: reboot
    paramsFrom: {outlet: "fence.inputs[?'outlet'].orValue('1')"}
    delay: 5s
    when: steps.cordon.state != 'Pending'
    fallback:
    - {name: spare, agent: strip, action: "off", params: {outlet: "2"}}
  - {name: release, agent: out-of-service}
  recover: {when: node.ready, for: 30s}
  recovery:
  - {name: settle, agent: workload-ready}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: fence-config-absent, namespace: nodefence-system}
data:
  config.properties: |
    node_name=absent
    trigger=!node.ready
    isolation=cordon
    power_management=ipmi
    release=out-of-service
    recovery=uncordon
---
apiVersion: v1
kind: ConfigMap
metadata: {name: fence-method-ipmi-absent, namespace: nodefence-system}
data:
  method.properties: |
    template=ipmi-template
    ip=bmc.example.com
    must_sucess=yes
    retries=2
    step_timeout=45
    when=!node.controlPlane
    approval=true
    secret_name=secret-fence-method-dead-expiring
    param.delay=5
---
apiVersion: v1
kind: ConfigMap
metadata: {name: ipmi-template, namespace: nodefence-system}
data:
  template.properties: |
    agent_name=fence-ipmilan
    username=fencer
    lanplus=1
---
apiVersion: nodefence.io/v1alpha1
kind: NodeFenceRemediationTemplate
metadata: {name: stored, namespace: nodefence-system}
spec:
  template:
    spec: {policyName: every-field, inputs: {outlet: "3"}, dryRun: true}
---
apiVersion: nodefence.io/v1alpha1
kind: NodeFenceRemediation
metadata: {name: absent, namespace: nodefence-system}
spec: {policyName: every-field, inputs: {outlet: "3"}, dryRun: true}
---
apiVersion: nodefence.io/v1alpha1
kind: FencePolicy
metadata: {name: every-device}
spec:
  selector: {matchLabels: {absent: every-device}}
  trigger:
    when: lease.stale || pods.exists(p, p.reason == 'Evicted' && p.stuckMessage != '')
    patience: {silent: 2m, bothSilent: 30s, notReady: 10m, planned: 1h}
  steps:
  - {name: metal3, agent: metal3, params: {host: metal3/absent}}
  - name: power
    agent: redfish
    action: reboot
    secretName: secret-fence-method-dead-expiring
    params: {address: bmc.invalid, username: fencer}
    fallback:
    - {name: reset, agent: watchdog, params: {profile: standard}}
  - {name: release, agent: out-of-service}
---
apiVersion: nodefence.io/v1alpha1
kind: FencePolicy
metadata: {name: hypervisor}
spec:
  selector: {matchLabels: {absent: hypervisor}}
  steps:
  - name: power
    agent: proxmox
    secretName: proxmox-token
    params: {servers: "pve1.invalid, pve2.invalid", lock_wait: 1m}
    fallback:
    - {name: person, agent: manual}
  - {name: release, agent: out-of-service}
---
apiVersion: v1
kind: Secret
metadata: {name: proxmox-token, namespace: nodefence-system}
stringData: {token_id: fencer@pve!nodefence, token_secret: unused}
---
apiVersion: nodefence.io/v1alpha1
kind: NodeFenceRemediationTemplate
metadata: {name: replacing, namespace: nodefence-system}
spec:
  template:
    spec: {policyName: hypervisor, replaceAfter: 15m}
