# As a subchart, it also accepts the values enabled and global.

image:
  # The REGISTRY that `make images` pushed to. Only a published chart has a default.
  registry: ""
  # The VERSION that it was given. The default is the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  # Names of Secrets in the release's namespace, for the controller and its Jobs.
  pullSecrets: []
  # Whole references, such as digests, that replace REGISTRY/nodefence-NAME:TAG.
  controller: ""
  executor: ""
  clusterlabs: ""

# The keys of the ConfigMap fence-cluster-config, such as {dry_run: true, roles: [worker]}.
# While this is empty, the chart leaves that ConfigMap to you.
config: {}

crds:
  # Installs and upgrades the CRDs with the release. Uninstalling keeps them.
  install: true

# One replica leads and the others stand by, each on a node of its own.
replicas: 2

# A keeper on each node sends heartbeats straight to the replicas, its witnesses, so that a failure is noticed sooner.
keeper:
  enabled: true
  # The UDP port on which each replica listens.
  port: 7470
  networkPolicy:
    # Lets those heartbeats through in a namespace that denies traffic by default.
    create: false
  # Sends from the node's own address, as keepers with the watchdog always do. It needs a namespace.
  hostNetwork: false
  # A namespace for keepers alone, so that the release's can stay restricted. Uninstalling leaves it, and their rights.
  namespace: ""
  # With false, that namespace exists already.
  createNamespace: true
  watchdog:
    # Lets a node whose plan names the agent watchdog reset itself. It needs a namespace, and 3 or 5 replicas.
    enabled: false
    device: /dev/watchdog
  # While this is empty, a keeper requests 32Mi and 10m, or 200m with the watchdog. Limits are refused with the watchdog.
  resources: {}
  nodeSelector:
    kubernetes.io/os: linux

log:
  level: info
  format: json

# More flags for the controller. They come last, so they win.
extraArgs: []

# For the controller, its keepers and its Jobs, which must find room in a cluster that has just lost a node.
priorityClass:
  # With false, the name is an existing class, or empty for none.
  create: true
  name: nodefence-critical

podDisruptionBudget:
  create: true

# Puts the calls of the controller and its Jobs ahead of other workloads' when the API server is busy.
flowSchemas:
  create: true

# Refuses to uninstall while a fence still has something to put back, or a watchdog is armed.
uninstallCheck: true

# Messages for people. See docs/notifications.md.
notifications:
  # A Secret in the release's namespace. Its key slack or webhook, or both, holds a URL.
  secretName: ""
  # Names this cluster in each message.
  clusterName: ""

# Answers Cluster API's MachineHealthChecks. See docs/machinehealthcheck.md.
clusterAPI:
  # This cluster's Cluster object, as NAMESPACE/NAME.
  cluster: ""
  # A Secret in the release's namespace, whose key kubeconfig reaches the management cluster. Empty if this cluster manages itself.
  secretName: ""

metal3:
  # The namespaces of this cluster whose BareMetalHosts the agent metal3 may hold off. See docs/agents/metal3.md.
  namespaces: []

# Objects for the Prometheus Operator, whose CRDs must be installed first. See docs/monitoring.md.
monitoring:
  # For both objects, so that your Prometheus selects them, such as {release: kube-prometheus-stack}.
  labels: {}
  serviceMonitor:
    create: false
    # Empty leaves it to Prometheus.
    interval: ""
  prometheusRule:
    create: false
    # Where your team reads docs/runbook.md. Each alert links to its own heading there.
    runbookURL: docs/runbook.md
    # Names of alerts to leave out.
    without: []

# The rest places and sizes the controller. A PodTemplate does that for Jobs: see the config key pod_template.
resources:
  # No limits: a controller that is throttled or killed in an outage fences late.
  requests: {cpu: 50m, memory: 128Mi}

nodeSelector:
  kubernetes.io/os: linux

tolerations:
# The nodes that survive may all be reserved for something else. Never tolerate every NoExecute taint too: a replica on
# a fenced node must be replaced like any other pod.
- {operator: Exists, effect: NoSchedule}
- {key: node-role.kubernetes.io/controlplane, operator: Exists}
- {key: node-role.kubernetes.io/etcd, operator: Exists}
- {key: CriticalAddonsOnly, operator: Exists}
# These match no taint. They keep Kubernetes from adding its own two, with which a replica would stay on a failed node
# for five minutes, and its replacement could be sent to another.
- {key: node.kubernetes.io/unreachable, value: never, effect: NoExecute}
- {key: node.kubernetes.io/not-ready, value: never, effect: NoExecute}

# While this is empty, replicas prefer control-plane nodes, which are the least likely to fail with the workers. With
# the watchdog they prefer the others, as armed nodes reset when witnesses and API server fail together.
nodeAffinity: {}

# For keepers too, unless they have the watchdog.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}

podLabels: {}
podAnnotations: {}
