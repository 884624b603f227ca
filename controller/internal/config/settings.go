package config

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodefence/nodefence/controller/internal/plan"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
	"github.com/nodefence/nodefence/internal/pause"
)

const (
	day      = 24 * time.Hour
	maxCount = 1_000_000
)

// setting is a key of the cluster's config, bound to the field that it sets.
type setting struct {
	name string
	field
	help string
}

func settingsOf(s *plan.Settings, paused *bool) []setting {
	return []setting{
		{"grace_timeout", duration(&s.Grace, 0, day), "How long a trigger must stay true, and the wait between isolation and power management."},
		{"patience_silent", duration(&s.Patience.Silent, 0, day), "The least silence, from the last heartbeat, before a trigger switches off or isolates a machine that has power."},
		{"patience_both_silent", duration(&s.Patience.BothSilent, 0, day), "The same for a node whose keeper is silent too. If you set `patience_silent`, it defaults to that."},
		{"patience_not_ready", duration(&s.Patience.NotReady, 0, day), "The same for a node that heartbeats, but is not Ready."},
		{"patience_planned", duration(&s.Patience.Planned, 0, day), "The same for any of them, during planned work or after an announced shutdown."},
		{"recover_timeout", duration(&s.RecoverFor, 0, day), "How long a node must be well before things are put back."},
		{"lease_timeout", duration(&s.LeaseTimeout, time.Second, day), "The silence after which `lease.stale` is true."},
		{"keeper_timeout", duration(&s.KeeperTimeout, 2*time.Second, day), "The silence after which a keeper is no longer heard."},
		{"giveup_retries", count(&s.Retries, MaxRetries), "Attempts at a step after its first."},
		{"retry_backoff", duration(&s.RetryBackoff, time.Millisecond, time.Minute), "The wait before the first retry. It doubles each time, up to a minute."},
		{"roles", roles(&s.Roles), "Fence only nodes that have one of these `node-role.kubernetes.io/` labels. Empty means all nodes."},
		{"paused", boolean(paused), "Stops everything but probing."},
		{"dry_run", boolean(&s.DryRun), "Every step probes and reports, and changes nothing."},
		{"pod_template", objectName(&s.PodTemplate), "The PodTemplate for the Jobs of steps that name none."},
		{"max_concurrent", share(&s.Budget, 1), "How many nodes may be being stopped at once: a count, or a share that is never less than one node."},
		{"storm_threshold", share(&s.StormThreshold, 0), "No harmful step starts while more nodes than this, and more than one, are unhealthy. `100%` turns the guard off."},
		{"storm_cooldown", duration(&s.StormCooldown, 0, day), "How long harmful steps stay blocked after a storm."},
		{"quorum_guard", boolean(&s.QuorumGuard), "Stop a control-plane or etcd node only while the others that are Ready form a majority."},
		{"flap_limit", count(&s.FlapLimit, maxCount), "Fences per node and plan within `flap_window`, after which a person must decide. 0 is no limit."},
		{"flap_window", duration(&s.FlapWindow, time.Second, 365*day), "The period over which `flap_limit` counts."},
		{"proof_lifetime", duration(&s.ProofLifetime, time.Second, 10*time.Minute), "How long a reading of \"off\" stays fresh. Keep it below the time a machine takes to boot."},
		{"command_margin", duration(&s.CommandMargin, 0, time.Hour), "How late a command to a device may still take effect."},
		{"look_interval", duration(&s.ProbeInterval, 100*time.Millisecond, day), "How often a fence that is blocked, or has given up, probes its devices."},
		{"stuck_grace", duration(&s.StuckGrace, time.Second, day), "How old a pod must be for the CEL variable `pods` to call it stuck or wedged."},
		{"max_armed", count(&s.MaxArmed, maxCount), "How many fences may have Jobs waiting ahead of their turn. 0 starts none early."},
		{"check_interval", duration(&s.CheckInterval, 0, 365*day), "How often each node's devices are checked. They are also checked when their config is new. 0 turns both off."},
		{"history_limit", count(&s.HistoryLimit, maxCount), "Ended fences kept per node, and as many dry runs besides. One that a user made is never pruned."},
		{"history_age", duration(&s.HistoryAge, time.Second, 3650*day), "How long an ended fence is kept."},
		{"policies", field{set: func(string) error { return nil }}, "Ignored, with a warning: the guard keys above replace it."},
	}
}

// ClusterKeys lists the keys of the cluster's config.
func ClusterKeys() []Key {
	defaults := plan.DefaultSettings()
	var keys []Key
	for _, s := range settingsOf(&defaults, new(bool)) {
		keys = append(keys, Key{Name: s.name, Default: s.shown, Help: s.help})
	}
	return keys
}

// ReadSettings reads the cluster's config, which may be nil.
func ReadSettings(cm *corev1.ConfigMap) (plan.Settings, Problems) {
	settings := plan.DefaultSettings()
	if cm == nil {
		return settings, nil
	}
	var problems Problems
	paused := false
	values := readConfig(cm, ClusterKeys(), &problems)
	for _, s := range settingsOf(&settings, &paused) {
		if v, ok := values[s.name]; ok {
			if err := s.set(v.value); err != nil {
				problems.fail(v.at, "the value is not valid: %v", err)
			}
		}
	}
	_, chosen := values["patience_silent"]
	if _, both := values["patience_both_silent"]; chosen && !both {
		settings.Patience.BothSilent = settings.Patience.Silent
	}
	if v, ok := values["policies"]; ok {
		problems.warn(v.at, "this key does nothing: set the guards with max_concurrent, storm_threshold, storm_cooldown, quorum_guard and flap_limit")
	}
	reason, annotated := pause.Note(cm.Annotations)
	switch invalid := problems.Errors().Summary(); {
	case invalid != "":
		settings.Paused = "the cluster is paused until its config is mended: " + invalid
	case paused:
		settings.Paused = fmt.Sprintf("the cluster is paused by paused=true in the ConfigMap %s: set it to false to resume", ClusterConfigName)
	case annotated:
		settings.Paused = fmt.Sprintf("the cluster is paused by the annotation %s=%q on the ConfigMap %s: run kubectl nodefence resume",
			api.PausedAnnotation, pause.Brief(reason), ClusterConfigName)
	}
	return settings, problems
}

// exactly writes a duration for a plan, in which zero must not read as unset.
func exactly(d time.Duration) api.Duration {
	if written := api.NewDuration(d); written != "" {
		return written
	}
	return "0s"
}
