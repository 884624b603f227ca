package incident

import (
	"fmt"
	"strings"
	"time"

	"github.com/nodefence/nodefence/controller/cmd/kubectl-nodefence/internal/console"
)

// Check is a device check that has ended.
type Check struct {
	Passed  bool      `json:"passed"`
	At      time.Time `json:"at"`
	Message string    `json:"message"`
	// Policy is set if a FencePolicy was checked, which need not be the plan that would run.
	Policy string `json:"policy,omitempty"`
	// Fence is set if it was a fence that failed with the device, after the last check.
	Fence string `json:"fence,omitempty"`
	// Unverified names the steps whose devices answered without showing that they are this node's.
	Unverified []string `json:"unverified,omitempty"`
}

// Print writes the check after lead.
func (c Check) Print(p console.Page, lead string, now time.Time) {
	result := "passed"
	if !c.Passed {
		result, p = "failed", p.In(p.Bad)
	}
	if c.Policy != "" {
		result += " for " + c.Policy
	}
	if len(c.Unverified) > 0 {
		c.Message += "; nothing confirms the identity of " + strings.Join(c.Unverified, ", ")
	}
	when := console.Duration(now.Sub(c.At)) + " ago"
	if c.Fence != "" {
		when += ", in the fence " + c.Fence
	}
	p.Hang(lead, fmt.Sprintf("%s %s: %s", result, when, c.Message))
}

// Failed reports whether there is a check, and it failed.
func (c *Check) Failed() bool { return c != nil && !c.Passed }

// Besides returns the cause of a coverage, or "" if the check, which may be nil, says the same.
func (c *Check) Besides(cause string) string {
	if c != nil && c.Message == cause {
		return ""
	}
	return cause
}
