package view

import (
	"errors"
	"testing"
	"time"

	"github.com/nodefence/nodefence/controller/internal/core"
	"github.com/nodefence/nodefence/controller/internal/expr"
)

func TestAJobThatCouldNeverBeMadeIsForgottenWithItsFence(t *testing.T) {
	v := New(Options{CEL: expr.New(), Now: time.Now, Changed: func(string) {}})
	for _, node := range []string{"ends", "goes-on"} {
		v.node(node).needs.Active = true
		v.LaunchFailed(node, node+"-job", errors.New("the quota is used up"))
	}
	v.Commit(v.Snapshot("ends"), core.Decision{})
	if len(v.jobs) != 1 || v.jobs["goes-on-job"] == nil {
		t.Errorf("the view keeps %v", v.jobs)
	}
}
