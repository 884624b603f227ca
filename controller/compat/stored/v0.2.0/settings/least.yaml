# The least that each key takes.
apiVersion: v1
kind: ConfigMap
metadata: {name: fence-cluster-config, namespace: nodefence-system}
data:
  config.properties: |
    grace_timeout=0
    recover_timeout=0
    lease_timeout=1
    giveup_retries=0
    retry_backoff=1ms
    roles=worker
    paused=no
    dry_run=false
    max_concurrent=1
    storm_threshold=0
    storm_cooldown=0
    quorum_guard=off
    flap_limit=0
    flap_window=1s
    proof_lifetime=1s
    command_margin=0
    look_interval=100ms
    stuck_grace=1s
    max_armed=0
    check_interval=0
    history_limit=0
    history_age=1s
    patience_silent=0
    patience_both_silent=0
    patience_not_ready=0
    patience_planned=0
    keeper_timeout=2s
