package history

import (
	"hash/fnv"
	"slices"
	"strconv"
	"time"

	"github.com/nodefence/nodefence/controller/internal/coverage"
	"github.com/nodefence/nodefence/controller/internal/fence"
	"github.com/nodefence/nodefence/controller/internal/plan"
	"github.com/nodefence/nodefence/controller/internal/progress"
	"github.com/nodefence/nodefence/controller/internal/situation"
	"github.com/nodefence/nodefence/controller/internal/timers"
	api "github.com/nodefence/nodefence/crds/v1alpha1"
)

const (
	// checkSpacing is the average time between two checks when many fall due at once.
	checkSpacing = time.Second
	// configSettles lets the rest of what is being applied arrive, such as a Secret after its ConfigMap.
	configSettles = 2 * time.Second
	// A check that failed is made again after a wait that doubles from the first of these to the second.
	firstRecheck, longestRecheck = 15 * time.Second, time.Hour
	// longestFailure keeps the records of 5,000 failing nodes within their ConfigMaps.
	longestFailure = 400
)

// refusedRechecks are the waits after a refused login, which tried any oftener could lock the account.
var refusedRechecks = []time.Duration{5 * time.Minute, time.Hour, 24 * time.Hour}

const checkDue timers.Kind = "a check is due"

// DueCheck returns the check to post now, or nil. A well node's devices are checked when its config is new, after a
// failure or a boot, and once in each check_interval.
func DueCheck(n *situation.OfNode) *api.NodeFence {
	busy := slices.ContainsFunc(n.Working, func(f *situation.OfFence) bool { return !f.Ended() && (f.Spec.Check || f.FencesNode()) })
	if n.Settings.CheckInterval <= 0 || busy || !n.Node.Ready || n.Unreachable() {
		return nil
	}
	asked, _ := plan.Choose(n.Plans, api.NodeFenceSpec{Check: true})
	for _, p := range n.Plans {
		if p != asked && !p.FencesUnasked() {
			continue
		}
		if check := dueBy(n, p); check != nil {
			return check
		}
	}
	return nil
}

// checkBy returns the check that a plan would begin as.
func checkBy(n *situation.OfNode, p *plan.Plan) *situation.OfFence {
	check := n.Load(&api.NodeFence{Spec: api.NodeFenceSpec{NodeName: n.NodeName, PolicyName: p.Name, Check: true}})
	progress.New(check).Freeze(p)
	return check
}

func dueBy(n *situation.OfNode, p *plan.Plan) *api.NodeFence {
	check := checkBy(n, p)
	if !check.Any(func(s *fence.Step) bool { return !check.RuledOut(s) && !LeftUnarmed(check, s) }) {
		return nil
	}
	spec, last := check.Spec, n.Checks.Of(n.Node.UID, p.Name)
	var due time.Time
	word := coverage.LastWord(n.Node.UID, p.Name, last, n.Fences)
	switch {
	case last.Revision != check.Status.Checked:
		spec.Reason = "its config is new"
	case last.Passed() && word.Fence != "":
		if spec.Reason = "a fence could not use its device"; word.Refused {
			due = word.At.Add(refusedRechecks[0])
		}
	case last.Passed() && n.Keeper.Heard && last.Boot != bootOf(n):
		spec.Reason = "an early release needs a check in this boot"
	case last.Passed():
		spec.Reason, due = "scheduled by check_interval", nextTurn(n, last.At)
	case last.Refused:
		spec.Reason, due = "its last check failed", last.At.Add(refusedRechecks[min(max(last.Failures, 1), len(refusedRechecks))-1])
	default:
		spec.Reason, due = "its last check failed", last.At.Add(min(firstRecheck<<min(max(last.Failures-1, 0), 16), longestRecheck, n.Settings.CheckInterval))
	}
	for _, login := range logins(check, func(*fence.Step) bool { return true }) {
		// One wrong password in a Secret that a whole pool shares must not be tried once for each node.
		if at, refused := n.RefusedLogins[login]; refused && !at.Equal(last.At) && due.Before(at.Add(refusedRechecks[0])) {
			due = at.Add(refusedRechecks[0])
		}
	}
	name := n.FenceName(n.Node.UID, "check", p.Name, check.Status.Checked, strconv.FormatInt(last.At.UnixMicro(), 10))
	spread := configSettles + turnIn(n, time.Duration(n.Nodes)*checkSpacing)
	// A check that was cancelled has no result, and is made again once it has been pruned.
	if !n.Timers.Reached(due) || !n.Timers.Lasted(checkDue.Of(name), spread) || n.HasFence(name) {
		return nil
	}
	return n.NewFence(name, spec)
}

// turnIn gives each node its own moment in a period.
func turnIn(n *situation.OfNode, period time.Duration) time.Duration {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(situation.Digest(16, n.NodeName)))
	return time.Duration(hash.Sum64() % uint64(max(period, 1)))
}

// nextTurn returns the node's first moment in a check_interval after that time.
func nextTurn(n *situation.OfNode, after time.Time) time.Time {
	interval := n.Settings.CheckInterval
	turn := after.Truncate(interval).Add(turnIn(n, interval))
	if !turn.After(after) {
		turn = turn.Add(interval)
	}
	return turn
}
