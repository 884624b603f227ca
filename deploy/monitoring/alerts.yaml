# Prometheus rules for nodefence. The chart's PrometheusRule is made from this file.
# Each runbook_url is a path in the checkout: put the address of your copy in its place.
groups:
- name: nodefence
  rules:
  - alert: NodeFenceGaveUp
    expr: sum without (instance, pod, phase, reason) (nodefence_fences{reason="StepFailed"}) > 0
    for: 1m
    labels: {severity: critical}
    annotations:
      summary: A fence gave up, so a failed node may keep its workloads.
      description: "Fences that gave up: {{ $value }}. kubectl get nodefences -o wide names the step and its error."
      runbook_url: docs/runbook.md#nodefencegaveup
  - alert: NodeFenceNeedsPerson
    expr: sum without (instance, pod, phase, reason) (nodefence_fences{reason="Manual"}) > 0
    labels: {severity: critical}
    annotations:
      summary: A failed node keeps its workloads until a person switches its machine off and confirms that.
      description: "Fences that wait for a person: {{ $value }}. kubectl get nodefences names the machine and the command."
      runbook_url: docs/runbook.md#nodefenceneedsperson
  - alert: NodeFenceHeldLong
    expr: max without (instance, pod) (nodefence_longest_held_seconds) > 600
    labels: {severity: warning}
    annotations:
      summary: A fence has been held for over ten minutes.
      description: "The longest hold has lasted {{ $value | humanizeDuration }}. kubectl get nodefences -o wide says what it waits for."
      runbook_url: docs/runbook.md#nodefenceheldlong
  - alert: NodeFenceSlowFailover
    expr: max without (instance, pod) (nodefence_longest_failover_seconds) > 600
    for: 2m
    labels: {severity: warning}
    annotations:
      summary: A failed node still has its workloads, though its fence is at work.
      description: "The slowest failover has lasted {{ $value | humanizeDuration }}. kubectl get nodefences -o wide says what its step waits for."
      runbook_url: docs/runbook.md#nodefenceslowfailover
  - alert: NodeFenceUndoBlocked
    expr: sum without (instance, pod, phase, reason) (nodefence_fences{reason="UndoBlocked"}) > 0
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: A node is back, but a taint, a cordon or a power feed cannot be put back.
      description: "Fences with a blocked undo: {{ $value }}. kubectl get nodefences -o wide names what blocks it."
      runbook_url: docs/runbook.md#nodefenceundoblocked
  - alert: NodeFenceWrongDevice
    expr: sum without (instance, pod, phase, reason) (nodefence_fences{reason="WrongDevice"}) > 0
    labels: {severity: critical}
    annotations:
      summary: A device reads off while its node runs, so another machine may have been switched off.
      description: "Fences with a wrong device: {{ $value }}. kubectl get nodefences -o wide names the step."
      runbook_url: docs/runbook.md#nodefencewrongdevice
  - alert: NodeFenceConfigBroken
    expr: max without (instance, pod) (nodefence_config_errors) > 0
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: A fence config is broken, and holds the nodes that it covers.
      description: "Errors in {{ $labels.scope }} configs: {{ $value }}. kubectl nodefence lint shows each."
      runbook_url: docs/runbook.md#nodefenceconfigbroken
  - alert: NodeFenceCheckFailing
    expr: max without (instance, pod) (nodefence_failing_checks) > 0
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: A fence device failed its check, so its node could not be fenced.
      description: "Nodes whose latest check failed: {{ $value }}. kubectl nodefence status shows why."
      runbook_url: docs/runbook.md#nodefencecheckfailing
  - alert: NodeFenceNodeUnprotected
    expr: sum without (coverage) (max without (instance, pod) (nodefence_nodes{coverage=~"unprotected|no_quorum"})) > 0
    for: 30m
    labels: {severity: warning}
    annotations:
      summary: A node would not be fenced if it died.
      description: "Nodes that lack a plan with a trigger, or a quorum that can spare them: {{ $value }}. kubectl nodefence status names them."
      runbook_url: docs/runbook.md#nodefencenodeunprotected
  - alert: NodeFenceKeeperUnheard
    # The second half is for a DaemonSet that has never started a keeper.
    expr: >-
      sum without (hearing) (max without (instance, pod) (nodefence_keepers{hearing!="heard"})) > 0
      or sum without (hearing) (max without (instance, pod) (nodefence_keepers)) == 0
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: No witness hears the keeper of a Ready node, so that node would fail over more slowly.
      description: "Nodes that are judged by their Lease alone: {{ if gt $value 0.0 }}{{ $value }}{{ else }}all{{ end }}. kubectl nodefence status says why."
      runbook_url: docs/runbook.md#nodefencekeeperunheard
  - alert: NodeFenceNotArmed
    expr: max without (instance, pod, coverage) (nodefence_nodes{coverage="not_armed"}) > 0
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: A node's plan counts on a watchdog that is not armed.
      description: "Nodes that would not reset themselves: {{ $value }}. kubectl nodefence status says why."
      runbook_url: docs/runbook.md#nodefencenotarmed
  - alert: NodeFenceNodeLeftAlone
    expr: max without (instance, pod) (nodefence_nodes{coverage=~"paused|exempt"}) > 0
    for: 4h
    labels: {severity: warning}
    annotations:
      summary: A pause or maintenance has kept nodes from being fenced for hours.
      description: "Nodes that are {{ $labels.coverage }}: {{ $value }}. kubectl nodefence status names them."
      runbook_url: docs/runbook.md#nodefencenodeleftalone
  - alert: NodeFenceControllerAbsent
    expr: absent(nodefence_leader == 1 and nodefence_view_live == 1)
    for: 2m
    labels: {severity: critical}
    annotations:
      summary: No node is being fenced, because no controller leads and sees the cluster.
      description: The controllers are down, cut off from the API server, or not scraped.
      runbook_url: docs/runbook.md#nodefencecontrollerabsent
  - alert: NodeFencePowerCut
    expr: sum without (instance, pod, origin) (increase(nodefence_power_cuts_total[10m])) > 0
    labels: {severity: warning}
    annotations:
      summary: A fence has switched a machine off.
      description: It happened within the last ten minutes. kubectl nodefence history names the node.
      runbook_url: docs/runbook.md#nodefencepowercut
  - alert: NodeFenceMachineLeftOff
    expr: max without (instance, pod) (nodefence_machines_left_off) > 0
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: A fenced machine is off, and nothing will switch it on.
      description: "Machines that are left off: {{ $value }}. kubectl nodefence status names them."
      runbook_url: docs/runbook.md#nodefencemachineleftoff
  - alert: NodeFenceNotificationsFailing
    expr: max without (instance, pod) (nodefence_notifications_failing) > 0
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: Notifications do not arrive, so nobody may hear of a fence.
      description: "The controller cannot post to its {{ $labels.receiver }} receiver. Its log says why."
      runbook_url: docs/runbook.md#nodefencenotificationsfailing
