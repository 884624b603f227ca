package pluginhost

import (
	"context"
	"sync"
	"time"

	"github.com/nodefence/nodefence/internal/text"
	"github.com/nodefence/nodefence/internal/wire"
)

// maxAsks is how many asks are answered at once. The rest wait in the plugin.
const maxAsks = 64

// exchange is the host's side of one call's stream.
type exchange struct {
	stream   wire.Agent_CallClient
	call     Call
	redactor text.Redactor
	sending  sync.Mutex
	closed   bool
}

// send ignores errors: a broken stream shows in Recv.
func (x *exchange) send(m *wire.HostMessage) {
	x.sending.Lock()
	defer x.sending.Unlock()
	if !x.closed {
		_ = x.stream.Send(m)
	}
}

func (x *exchange) cancel() {
	x.sending.Lock()
	defer x.sending.Unlock()
	x.closed = true
	_ = x.stream.CloseSend()
}

func (x *exchange) untilDone(ctx context.Context) (*wire.Done, error) {
	ctx, cancel := context.WithCancel(ctx)
	var answering sync.WaitGroup
	defer answering.Wait()
	slots := make(chan struct{}, maxAsks)
	defer cancel()
	for {
		m, err := x.stream.Recv()
		if err != nil {
			return nil, err
		}
		switch kind := m.GetKind().(type) {
		case *wire.PluginMessage_Done:
			return kind.Done, nil
		case *wire.PluginMessage_Ask:
			select {
			case slots <- struct{}{}:
				answering.Go(func() {
					x.answer(ctx, kind.Ask)
					<-slots
				})
			case <-ctx.Done():
			}
		case *wire.PluginMessage_Progress:
			if x.call.Progress != nil {
				x.call.Progress(text.Line(x.redactor.Apply(kind.Progress), MaxText))
			}
		}
	}
}

func (x *exchange) answer(ctx context.Context, ask uint64) {
	if ctx.Err() != nil {
		return
	}
	verdict := &wire.Verdict{Ask: ask, Refusal: "this call may not change anything"}
	if x.call.Proceed != nil {
		valid, err := x.call.Proceed(ctx)
		switch {
		case err != nil:
			verdict.Refusal = "not permitted: " + text.Line(err.Error(), MaxText)
		case valid < time.Millisecond:
			verdict.Refusal = "not permitted: the permission has run out"
		default:
			verdict.Refusal, verdict.ValidMs = "", valid.Milliseconds()
		}
	}
	x.send(&wire.HostMessage{Kind: &wire.HostMessage_Verdict{Verdict: verdict}})
}
