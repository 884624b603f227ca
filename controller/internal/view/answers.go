package view

import (
	"github.com/nodefence/nodefence/controller/internal/config"
	"github.com/nodefence/nodefence/controller/internal/facts"
)

// answers holds a node's plans and the values of its conditions while a fence is at work, because that asks the same of
// the same facts many times a second. It needs no lock, as a node is never decided twice at once.
type answers struct {
	basis
	compiled config.Compiled
	known    map[question]bool
}

// basis is what the answers were worked out from.
type basis struct {
	compiler      *config.Compiler
	node          *facts.Node
	configChanges uint64
}

type question struct {
	source string
	lease  facts.Lease
}

func (w world) Bool(source string, v facts.Vars) (bool, error) {
	if v.Node != w.answers.node || v.Steps != nil || len(v.Events)+len(v.Pods) > 0 {
		return w.Evaluator.Bool(source, v)
	}
	q := question{source, v.Lease}
	if holds, ok := w.answers.known[q]; ok {
		return holds, nil
	}
	holds, err := w.Evaluator.Bool(source, v)
	if err != nil {
		return false, err
	}
	if w.answers.known == nil {
		w.answers.known = map[question]bool{}
	}
	w.answers.known[q] = holds
	return holds, nil
}
