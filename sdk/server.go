package sdk

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nodefence/nodefence/internal/wire"
)

type described struct {
	Agent
	spec Spec
}

// server is the plugin's side of the protocol.
type server struct {
	wire.UnimplementedAgentServer
	agents []described
	// forNode, if set, makes the agents for one node.
	forNode func() []Agent
	// connected is called when the host first speaks.
	connected func()

	mu        sync.Mutex
	instances map[string]*instance
}

// An instance takes one call at a time, so that a cancelled one which is still winding down does not overlap the next.
type instance struct {
	sync.Mutex
	agents []described
}

func (s *server) instance(node string) *instance {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.forNode == nil {
		node = ""
	}
	if s.instances[node] == nil {
		agents := slices.Clone(s.agents)
		if s.forNode != nil {
			for i, a := range s.forNode() {
				agents[i].Agent = a
			}
		}
		s.instances[node] = &instance{agents: agents}
	}
	return s.instances[node]
}

func (s *server) Describe(context.Context, *wire.DescribeRequest) (*wire.DescribeResponse, error) {
	s.connected()
	out := &wire.DescribeResponse{}
	for _, a := range s.agents {
		data, err := json.Marshal(a.spec)
		if err != nil {
			return nil, err
		}
		out.Descriptions = append(out.Descriptions, data)
	}
	return out, nil
}

func (s *server) Call(stream wire.Agent_CallServer) error {
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	// The host cancels by closing its half of the stream, so that it still hears when the agent has stopped.
	ctx, cancel := context.WithCancel(stream.Context())
	defer cancel()
	c := &call{stream: stream, waiting: map[uint64]chan *wire.Verdict{}}
	go func() {
		c.deliverVerdicts()
		cancel()
	}()
	in := s.instance(first.GetStart().GetNode().GetName())
	in.Lock()
	defer in.Unlock()
	result, err := in.invoke(ctx, first.GetStart(), c)
	return c.send(&wire.PluginMessage{Kind: &wire.PluginMessage_Done{Done: done(result, err)}})
}

func (in *instance) invoke(ctx context.Context, start *wire.Start, c *call) (Result, error) {
	i := slices.IndexFunc(in.agents, func(a described) bool { return a.spec.Name == start.GetAgent() })
	if i < 0 {
		return Result{}, Fatal(fmt.Errorf("the plugin has no agent %q", start.GetAgent()))
	}
	agent := in.agents[i]
	if _, ok := agent.spec.Action(start.GetAction()); !ok && start.GetRun() {
		return Result{}, Fatal(fmt.Errorf("%s has no action %q", agent.spec.Name, start.GetAction()))
	}
	values := map[string]string{}
	for name, value := range start.GetParams() {
		values[name] = string(value)
	}
	params, err := agent.spec.Bind(values)
	if err != nil {
		return Result{}, err
	}
	node := start.GetNode()
	req := Request{
		Action: start.GetAction(),
		Node:   Node{Name: node.GetName(), UID: node.GetUid(), ProviderID: node.GetProviderId(), SystemUUID: node.GetSystemUuid()},
		Fence:  start.GetFence(), Reason: start.GetReason(), Params: params, Outputs: start.GetOutputs(),
		Waited:     time.Duration(start.GetWaitedMs()) * time.Millisecond,
		OnProgress: c.progress, OnProceed: c.proceed,
	}
	if deadline := start.GetTimeoutMs(); deadline > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(deadline)*time.Millisecond)
		defer cancel()
	}
	if start.GetRun() {
		return agent.Run(ctx, req)
	}
	return agent.Check(ctx, req)
}

func done(r Result, err error) *wire.Done {
	out := &wire.Done{Changed: r.Changed, Outputs: map[string]string{}}
	for name, value := range r.Outputs {
		out.Outputs[validUTF8(name)] = validUTF8(value)
	}
	switch {
	case err == nil:
		out.Outcome, out.Message = wire.Done_OUTCOME_SUCCEEDED, validUTF8(r.Message)
		out.Verified, out.Inferred, out.UndoAfterMs = r.Verified, r.Inferred, (r.UndoAfter + time.Millisecond - 1).Milliseconds()
		out.MayHaveMoved = r.MayHaveMoved
		out.Observed = map[State]wire.Done_State{Running: wire.Done_STATE_RUNNING, Stopped: wire.Done_STATE_STOPPED}[r.Observed]
		return out
	case IsFatal(err):
		out.Outcome = wire.Done_OUTCOME_FATAL
	case IsNotYet(err):
		out.Outcome = wire.Done_OUTCOME_NOT_YET
	}
	out.Message = validUTF8(err.Error())
	return out
}

// validUTF8 keeps a device's stray bytes from making the whole message unsendable.
func validUTF8(s string) string { return strings.ToValidUTF8(s, "?") }

// call carries one call's progress and asks.
type call struct {
	stream  wire.Agent_CallServer
	sending sync.Mutex

	mu      sync.Mutex
	asks    uint64
	waiting map[uint64]chan *wire.Verdict
}

func (c *call) send(m *wire.PluginMessage) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	return c.stream.Send(m)
}

func (c *call) progress(message string) {
	_ = c.send(&wire.PluginMessage{Kind: &wire.PluginMessage_Progress{Progress: validUTF8(message)}})
}

func (c *call) proceed(ctx context.Context) error {
	for {
		asked := time.Now()
		verdict, err := c.ask(ctx)
		if err != nil {
			return err
		}
		if verdict.GetRefusal() != "" {
			return errors.New(verdict.GetRefusal())
		}
		// A process that was frozen while the answer was on its way must ask again.
		if time.Since(asked).Milliseconds() < verdict.GetValidMs() {
			return ctx.Err()
		}
	}
}

func (c *call) ask(ctx context.Context) (*wire.Verdict, error) {
	answer := make(chan *wire.Verdict, 1)
	c.mu.Lock()
	c.asks++
	id := c.asks
	c.waiting[id] = answer
	c.mu.Unlock()
	if err := c.send(&wire.PluginMessage{Kind: &wire.PluginMessage_Ask{Ask: id}}); err != nil {
		return nil, err
	}
	select {
	case verdict := <-answer:
		return verdict, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (c *call) deliverVerdicts() {
	for {
		m, err := c.stream.Recv()
		if err != nil {
			return
		}
		c.mu.Lock()
		if answer, ok := c.waiting[m.GetVerdict().GetAsk()]; ok {
			delete(c.waiting, m.GetVerdict().GetAsk())
			answer <- m.GetVerdict()
		}
		c.mu.Unlock()
	}
}
