rule_files: [../alerts.yaml]
evaluation_interval: 1m
tests:
- name: a give-up that lasts, and no wrong device
  interval: 1m
  input_series:
  - {series: 'nodefence_fences{phase="GaveUp", reason="StepFailed", job="nf", instance="a", pod="a"}', values: 0 2x4 0}
  - {series: 'nodefence_fences{phase="GaveUp", reason="WrongDevice", job="nf", instance="a", pod="a"}', values: 1x6}
  alert_rule_test:
  - {alertname: NodeFenceGaveUp, eval_time: 1m}
  - {alertname: NodeFenceGaveUp, eval_time: 6m}
  - alertname: NodeFenceGaveUp
    eval_time: 2m
    exp_alerts:
    - exp_labels: {severity: critical, job: nf}
      exp_annotations:
        summary: A fence gave up, so a failed node may keep its workloads.
        description: "Fences that gave up: 2. kubectl get nodefences -o wide names the step and its error."
        runbook_url: docs/runbook.md#nodefencegaveup
- name: a hold of over ten minutes
  interval: 1m
  input_series:
  - {series: 'nodefence_longest_held_seconds{job="nf", instance="a", pod="a"}', values: 0+60x11 0}
  alert_rule_test:
  - {alertname: NodeFenceHeldLong, eval_time: 10m}
  - {alertname: NodeFenceHeldLong, eval_time: 12m}
  - alertname: NodeFenceHeldLong
    eval_time: 11m
    exp_alerts:
    - exp_labels: {severity: warning, job: nf}
      exp_annotations:
        summary: A fence has been held for over ten minutes.
        description: "The longest hold has lasted 11m 0s. kubectl get nodefences -o wide says what it waits for."
        runbook_url: docs/runbook.md#nodefenceheldlong
- name: a failover that goes on after a long hold, and one that waits
  interval: 1m
  input_series:
  - {series: 'nodefence_longest_failover_seconds{job="nf", instance="a", pod="a"}', values: 0 3600 0+60x13 0}
  alert_rule_test:
  - {alertname: NodeFenceSlowFailover, eval_time: 1m}
  - {alertname: NodeFenceSlowFailover, eval_time: 14m}
  - {alertname: NodeFenceSlowFailover, eval_time: 16m}
  - alertname: NodeFenceSlowFailover
    eval_time: 15m
    exp_alerts:
    - exp_labels: {severity: warning, job: nf}
      exp_annotations:
        summary: A failed node still has its workloads, though its fence is at work.
        description: "The slowest failover has lasted 13m 0s. kubectl get nodefences -o wide says what its step waits for."
        runbook_url: docs/runbook.md#nodefenceslowfailover
- name: an undo that stays blocked across a change of leader, in any phase
  interval: 1m
  input_series:
  - {series: 'nodefence_fences{phase="Recovering", reason="UndoBlocked", job="nf", instance="a", pod="a"}', values: 0 1 1 stale}
  - {series: 'nodefence_fences{phase="Recovered", reason="UndoBlocked", job="nf", instance="b", pod="b"}', values: _ _ _ 1x3 0}
  - {series: 'nodefence_fences{phase="Recovering", reason="Running", job="nf", instance="b", pod="b"}', values: 1x7}
  alert_rule_test:
  - {alertname: NodeFenceUndoBlocked, eval_time: 5m}
  - {alertname: NodeFenceUndoBlocked, eval_time: 7m}
  - alertname: NodeFenceUndoBlocked
    eval_time: 6m
    exp_alerts:
    - exp_labels: {severity: warning, job: nf}
      exp_annotations:
        summary: A node is back, but a taint, a cordon or a power feed cannot be put back.
        description: "Fences with a blocked undo: 1. kubectl get nodefences -o wide names what blocks it."
        runbook_url: docs/runbook.md#nodefenceundoblocked
- name: a wrong device, at once
  interval: 1m
  input_series:
  - {series: 'nodefence_fences{phase="GaveUp", reason="WrongDevice", job="nf", instance="a", pod="a"}', values: 0 1 0}
  - {series: 'nodefence_fences{phase="GaveUp", reason="StepFailed", job="nf", instance="a", pod="a"}', values: 1x2}
  alert_rule_test:
  - {alertname: NodeFenceWrongDevice, eval_time: 0m}
  - {alertname: NodeFenceWrongDevice, eval_time: 2m}
  - alertname: NodeFenceWrongDevice
    eval_time: 1m
    exp_alerts:
    - exp_labels: {severity: critical, job: nf}
      exp_annotations:
        summary: A device reads off while its node runs, so another machine may have been switched off.
        description: "Fences with a wrong device: 1. kubectl get nodefences -o wide names the step."
        runbook_url: docs/runbook.md#nodefencewrongdevice
- name: a config that stays broken
  interval: 1m
  input_series:
  - {series: 'nodefence_config_errors{scope="node", job="nf", instance="a", pod="a"}', values: 3x5 0}
  - {series: 'nodefence_config_errors{scope="cluster", job="nf", instance="a", pod="a"}', values: 1 1 0x4}
  alert_rule_test:
  - {alertname: NodeFenceConfigBroken, eval_time: 4m}
  - {alertname: NodeFenceConfigBroken, eval_time: 6m}
  - alertname: NodeFenceConfigBroken
    eval_time: 5m
    exp_alerts:
    - exp_labels: {severity: warning, job: nf, scope: node}
      exp_annotations:
        summary: A fence config is broken, and holds the nodes that it covers.
        description: "Errors in node configs: 3. kubectl nodefence lint shows each."
        runbook_url: docs/runbook.md#nodefenceconfigbroken
- name: a failed check that no other follows
  interval: 1m
  input_series:
  - {series: 'nodefence_failing_checks{job="nf", instance="a", pod="a"}', values: 1x5 0}
  alert_rule_test:
  - {alertname: NodeFenceCheckFailing, eval_time: 4m}
  - {alertname: NodeFenceCheckFailing, eval_time: 6m}
  - alertname: NodeFenceCheckFailing
    eval_time: 5m
    exp_alerts:
    - exp_labels: {severity: warning, job: nf}
      exp_annotations:
        summary: A fence device failed its check, so its node could not be fenced.
        description: "Nodes whose latest check failed: 1. kubectl nodefence status shows why."
        runbook_url: docs/runbook.md#nodefencecheckfailing
- name: a node left unprotected, and not one that is excluded or in a dry run
  interval: 1m
  input_series:
  - {series: 'nodefence_nodes{coverage="unprotected", job="nf", instance="a", pod="a"}', values: 2x30 0}
  - {series: 'nodefence_nodes{coverage="no_quorum", job="nf", instance="a", pod="a"}', values: 1x30 0}
  - {series: 'nodefence_nodes{coverage="excluded", job="nf", instance="a", pod="a"}', values: 3x31}
  - {series: 'nodefence_nodes{coverage="dry_run", job="nf", instance="a", pod="a"}', values: 5x31}
  alert_rule_test:
  - {alertname: NodeFenceNodeUnprotected, eval_time: 29m}
  - {alertname: NodeFenceNodeUnprotected, eval_time: 31m}
  - alertname: NodeFenceNodeUnprotected
    eval_time: 30m
    exp_alerts:
    - exp_labels: {severity: warning, job: nf}
      exp_annotations:
        summary: A node would not be fenced if it died.
        description: "Nodes that lack a plan with a trigger, or a quorum that can spare them: 3. kubectl nodefence status names them."
        runbook_url: docs/runbook.md#nodefencenodeunprotected
- name: a fence that waits for a person, at once, and not one that waits for approval
  interval: 1m
  input_series:
  - {series: 'nodefence_fences{phase="Held", reason="Manual", job="nf", instance="a", pod="a"}', values: 0 1 0}
  - {series: 'nodefence_fences{phase="Held", reason="Approval", job="nf", instance="a", pod="a"}', values: 2x2}
  alert_rule_test:
  - {alertname: NodeFenceNeedsPerson, eval_time: 0m}
  - {alertname: NodeFenceNeedsPerson, eval_time: 2m}
  - alertname: NodeFenceNeedsPerson
    eval_time: 1m
    exp_alerts:
    - exp_labels: {severity: critical, job: nf}
      exp_annotations:
        summary: A failed node keeps its workloads until a person switches its machine off and confirms that.
        description: "Fences that wait for a person: 1. kubectl get nodefences names the machine and the command."
        runbook_url: docs/runbook.md#nodefenceneedsperson
- name: keepers that stay unheard, and not those of an upgrade
  interval: 1m
  input_series:
  - {series: 'nodefence_keepers{hearing="heard", job="nf", instance="a", pod="a"}', values: 7x22}
  - {series: 'nodefence_keepers{hearing="unknown", job="nf", instance="a", pod="a"}', values: 5x4 0 2x15 0}
  - {series: 'nodefence_keepers{hearing="silent", job="nf", instance="a", pod="a"}', values: 0x5 1x15 0}
  alert_rule_test:
  - {alertname: NodeFenceKeeperUnheard, eval_time: 4m}
  - {alertname: NodeFenceKeeperUnheard, eval_time: 20m}
  - {alertname: NodeFenceKeeperUnheard, eval_time: 22m}
  - alertname: NodeFenceKeeperUnheard
    eval_time: 21m
    exp_alerts:
    - exp_labels: {severity: warning, job: nf}
      exp_annotations:
        summary: No witness hears the keeper of a Ready node, so that node would fail over more slowly.
        description: "Nodes that are judged by their Lease alone: 3. kubectl nodefence status says why."
        runbook_url: docs/runbook.md#nodefencekeeperunheard
- name: keepers that are switched on and never start
  interval: 1m
  input_series:
  - {series: 'nodefence_keepers{hearing="heard", job="nf", instance="a", pod="a"}', values: 0x16 1}
  - {series: 'nodefence_keepers{hearing="unknown", job="nf", instance="a", pod="a"}', values: 0x17}
  alert_rule_test:
  - {alertname: NodeFenceKeeperUnheard, eval_time: 14m}
  - {alertname: NodeFenceKeeperUnheard, eval_time: 17m}
  - alertname: NodeFenceKeeperUnheard
    eval_time: 16m
    exp_alerts:
    - exp_labels: {severity: warning, job: nf}
      exp_annotations:
        summary: No witness hears the keeper of a Ready node, so that node would fail over more slowly.
        description: "Nodes that are judged by their Lease alone: all. kubectl nodefence status says why."
        runbook_url: docs/runbook.md#nodefencekeeperunheard
- name: a watchdog that stays unarmed, and not a plan that ends in a person
  interval: 1m
  input_series:
  - {series: 'nodefence_nodes{coverage="not_armed", job="nf", instance="a", pod="a"}', values: 2x15 0}
  - {series: 'nodefence_nodes{coverage="manual", job="nf", instance="a", pod="a"}', values: 3x16}
  alert_rule_test:
  - {alertname: NodeFenceNotArmed, eval_time: 14m}
  - {alertname: NodeFenceNotArmed, eval_time: 16m}
  - alertname: NodeFenceNotArmed
    eval_time: 15m
    exp_alerts:
    - exp_labels: {severity: warning, job: nf}
      exp_annotations:
        summary: A node's plan counts on a watchdog that is not armed.
        description: "Nodes that would not reset themselves: 2. kubectl nodefence status says why."
        runbook_url: docs/runbook.md#nodefencenotarmed
- name: a pause that is forgotten, and not an hour of maintenance
  interval: 1m
  input_series:
  - {series: 'nodefence_nodes{coverage="paused", job="nf", instance="a", pod="a"}', values: 2x240}
  - {series: 'nodefence_nodes{coverage="exempt", job="nf", instance="a", pod="a"}', values: 1x60 0x180}
  alert_rule_test:
  - {alertname: NodeFenceNodeLeftAlone, eval_time: 239m}
  - alertname: NodeFenceNodeLeftAlone
    eval_time: 4h
    exp_alerts:
    - exp_labels: {severity: warning, job: nf, coverage: paused}
      exp_annotations:
        summary: A pause or maintenance has kept nodes from being fenced for hours.
        description: "Nodes that are paused: 2. kubectl nodefence status names them."
        runbook_url: docs/runbook.md#nodefencenodeleftalone
- name: only a standby is left
  interval: 1m
  input_series:
  - {series: 'nodefence_leader{job="nf", instance="a", pod="a"}', values: 1x3 stale}
  - {series: 'nodefence_view_live{job="nf", instance="a", pod="a"}', values: 1x3 stale}
  - {series: 'nodefence_leader{job="nf", instance="b", pod="b"}', values: 0x6}
  alert_rule_test:
  - {alertname: NodeFenceControllerAbsent, eval_time: 3m}
  - {alertname: NodeFenceControllerAbsent, eval_time: 5m}
  - alertname: NodeFenceControllerAbsent
    eval_time: 6m
    exp_alerts:
    - exp_labels: {severity: critical}
      exp_annotations:
        summary: No node is being fenced, because no controller leads and sees the cluster.
        description: The controllers are down, cut off from the API server, or not scraped.
        runbook_url: docs/runbook.md#nodefencecontrollerabsent
- name: the leader is blind
  interval: 1m
  input_series:
  - {series: 'nodefence_leader{job="nf", instance="a", pod="a"}', values: 1x4}
  - {series: 'nodefence_view_live{job="nf", instance="a", pod="a"}', values: 1 0 0 0 1}
  alert_rule_test:
  - {alertname: NodeFenceControllerAbsent, eval_time: 2m}
  - {alertname: NodeFenceControllerAbsent, eval_time: 4m}
  - alertname: NodeFenceControllerAbsent
    eval_time: 3m
    exp_alerts:
    - exp_labels: {severity: critical}
      exp_annotations:
        summary: No node is being fenced, because no controller leads and sees the cluster.
        description: The controllers are down, cut off from the API server, or not scraped.
        runbook_url: docs/runbook.md#nodefencecontrollerabsent
- name: nothing is scraped
  interval: 1m
  alert_rule_test:
  - {alertname: NodeFenceControllerAbsent, eval_time: 1m}
  - alertname: NodeFenceControllerAbsent
    eval_time: 2m
    exp_alerts:
    - exp_labels: {severity: critical}
      exp_annotations:
        summary: No node is being fenced, because no controller leads and sees the cluster.
        description: The controllers are down, cut off from the API server, or not scraped.
        runbook_url: docs/runbook.md#nodefencecontrollerabsent
- name: a power cut, for ten minutes
  interval: 1m
  input_series:
  - {series: 'nodefence_power_cuts_total{origin="trigger", job="nf", instance="a", pod="a"}', values: 0x4 1x20}
  alert_rule_test:
  - {alertname: NodeFencePowerCut, eval_time: 4m}
  - {alertname: NodeFencePowerCut, eval_time: 16m}
  - alertname: NodeFencePowerCut
    eval_time: 5m
    exp_alerts:
    - exp_labels: {severity: warning, job: nf}
      exp_annotations:
        summary: A fence has switched a machine off.
        description: It happened within the last ten minutes. kubectl nodefence history names the node.
        runbook_url: docs/runbook.md#nodefencepowercut
- name: a machine that stays off, and a receiver that stays away
  interval: 1m
  input_series:
  - {series: 'nodefence_machines_left_off{job="nf", instance="a", pod="a"}', values: 2x15}
  - {series: 'nodefence_notifications_failing{receiver="slack", job="nf", instance="a", pod="a"}', values: 1x15}
  alert_rule_test:
  - {alertname: NodeFenceMachineLeftOff, eval_time: 9m}
  - {alertname: NodeFenceNotificationsFailing, eval_time: 9m}
  - alertname: NodeFenceMachineLeftOff
    eval_time: 10m
    exp_alerts:
    - exp_labels: {severity: warning, job: nf}
      exp_annotations:
        summary: A fenced machine is off, and nothing will switch it on.
        description: "Machines that are left off: 2. kubectl nodefence status names them."
        runbook_url: docs/runbook.md#nodefencemachineleftoff
  - alertname: NodeFenceNotificationsFailing
    eval_time: 10m
    exp_alerts:
    - exp_labels: {severity: warning, job: nf, receiver: slack}
      exp_annotations:
        summary: Notifications do not arrive, so nobody may hear of a fence.
        description: The controller cannot post to its slack receiver. Its log says why.
        runbook_url: docs/runbook.md#nodefencenotificationsfailing
