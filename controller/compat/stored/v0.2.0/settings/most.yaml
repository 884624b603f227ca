# The most that each key takes.
apiVersion: v1
kind: ConfigMap
metadata: {name: fence-cluster-config, namespace: nodefence-system}
data:
  config.properties: |
    grace_timeout=24h
    recover_timeout=24h
    lease_timeout=86400
    giveup_retries=100
    retry_backoff=1m
    roles=worker,node-role.kubernetes.io/storage
    paused=yes
    dry_run=true
    max_concurrent=100%
    storm_threshold=1/3
    storm_cooldown=24h
    quorum_guard=on
    flap_limit=1000000
    flap_window=8760h
    proof_lifetime=10m
    command_margin=1h
    look_interval=24h
    stuck_grace=24h
    max_armed=1000000
    check_interval=8760h
    history_limit=1000000
    history_age=87600h
    patience_silent=24h
    patience_both_silent=24h
    patience_not_ready=24h
    patience_planned=24h
    keeper_timeout=24h
