package reconcile

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"sync"

	"github.com/nodefence/nodefence/controller/internal/guard"
)

// ledgerQueue joins the changes of many nodes into one write, so that a burst does not fight over one object.
type ledgerQueue struct {
	writing sync.Mutex

	mu      sync.Mutex
	waiting []*ledgerChange
}

type ledgerChange struct {
	guard.Change
	err error
}

// changeLedger returns once the change is stored. A request that a guard refuses is ErrBehind: the next decision sees
// the ledger that refused it, and says why.
func (r *Reconciler) changeLedger(ctx context.Context, c guard.Change) error {
	if c.Empty() {
		return nil
	}
	q, own := &r.ledger, &ledgerChange{Change: c}
	q.mu.Lock()
	q.waiting = append(q.waiting, own)
	q.mu.Unlock()

	turns := cmp.Or[sync.Locker](r.LedgerTurns, &q.writing)
	turns.Lock()
	defer turns.Unlock()
	q.mu.Lock()
	batch := q.waiting
	q.waiting = nil
	q.mu.Unlock()
	if len(batch) == 0 {
		return own.err // the writer before took it along
	}
	if err := r.writeLedger(ctx, batch); err != nil {
		for _, change := range batch {
			change.err = err
		}
	}
	return own.err
}

func (r *Reconciler) writeLedger(ctx context.Context, batch []*ledgerChange) (err error) {
	for range 3 {
		if err = r.tryLedger(ctx, batch); !errors.Is(err, ErrBehind) {
			break
		}
	}
	return err
}

func (r *Reconciler) tryLedger(ctx context.Context, batch []*ledgerChange) error {
	cm, write := r.editConfigMap(guard.LedgerName)
	ledger, err := guard.Decode(cm)
	if err != nil {
		return err
	}
	was := ledger.Encode()
	for _, change := range batch {
		var refusal *guard.Refusal
		if ledger, refusal = ledger.Apply(change.Change); refusal != nil {
			change.err = ErrBehind
		} else {
			change.err = nil
		}
	}
	if cm.Data = ledger.Encode(); maps.Equal(cm.Data, was) {
		return nil
	}
	return r.store(ctx, write, cm)
}
