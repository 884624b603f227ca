package simulation

import (
	"iter"
	"math/rand/v2"
	"time"
)

// never is later than any run.
const never = time.Duration(1 << 62)

// clock runs events in the order of their virtual times, one at a time.
type clock struct {
	now    time.Duration
	dice   *rand.Rand
	events []event // a binary heap
	serial uint64

	current       *thread
	threads, idle []*thread
}

type event struct {
	at     time.Duration
	serial uint64
	// owner is nil for what no fault can freeze or kill.
	owner *process
	do    func()
}

func (e *event) before(o *event) bool { return e.at < o.at || e.at == o.at && e.serial < o.serial }

// process is what a fault kills, freezes or cuts off as a whole.
type process struct {
	name string
	// host is nil for a process that no machine's failure touches.
	host   *machine
	dead   bool
	frozen int
	// held are the events that came due while it was frozen.
	held     []event
	cutUntil time.Duration
}

func (c *clock) between(least, most time.Duration) time.Duration {
	return least + time.Duration(c.dice.Int64N(int64(most-least)+1))
}

func (c *clock) after(wait time.Duration, do func()) { c.schedule(nil, wait, do) }

func (c *clock) schedule(owner *process, wait time.Duration, do func()) {
	c.serial++
	c.events = append(c.events, event{at: c.now + max(wait, 0), serial: c.serial, owner: owner, do: do})
	for i := len(c.events) - 1; i > 0 && c.events[i].before(&c.events[(i-1)/2]); i = (i - 1) / 2 {
		c.events[i], c.events[(i-1)/2] = c.events[(i-1)/2], c.events[i]
	}
}

// every repeats an event for as long as its owner lives.
func (c *clock) every(owner *process, period time.Duration, do func()) {
	var again func()
	again = func() {
		do()
		c.schedule(owner, period, again)
	}
	c.schedule(owner, c.between(0, period), again)
}

func (c *clock) pop() event {
	first, last := c.events[0], len(c.events)-1
	c.events[0], c.events = c.events[last], c.events[:last]
	for i, child := 0, 1; child < last; i, child = child, 2*child+1 {
		if child+1 < last && c.events[child+1].before(&c.events[child]) {
			child++
		}
		if !c.events[child].before(&c.events[i]) {
			break
		}
		c.events[i], c.events[child] = c.events[child], c.events[i]
	}
	return first
}

// step runs the next event, unless that is due after the limit.
func (c *clock) step(limit time.Duration) bool {
	if len(c.events) == 0 || c.events[0].at > limit {
		c.now = limit
		return false
	}
	e := c.pop()
	switch c.now = e.at; {
	case e.owner == nil:
		e.do()
	case e.owner.dead:
	case e.owner.frozen > 0:
		e.owner.held = append(e.owner.held, e)
	default:
		e.do()
	}
	return true
}

func (c *clock) thaw(p *process) {
	if p.frozen--; p.frozen > 0 {
		return
	}
	for _, e := range p.held {
		c.schedule(p, 0, e.do)
	}
	p.held = nil
}

// thread is a coroutine, so that the product's blocking code can be interleaved at each call that it makes.
type thread struct {
	owner  *process
	task   func()
	resume func()
	stop   func()
	yield  func(struct{}) bool
	// nap numbers the waits that rouse can end, and napping says that one is under way.
	nap     uint64
	napping bool
}

// unwound is the panic that ends a thread when its world is closed.
type unwound struct{}

func (c *clock) spawn(owner *process, task func()) *thread {
	if len(c.idle) == 0 {
		c.idle = append(c.idle, c.newThread())
	}
	t := c.idle[len(c.idle)-1]
	c.idle, t.owner, t.task = c.idle[:len(c.idle)-1], owner, task
	c.schedule(owner, 0, t.resume)
	return t
}

func (c *clock) newThread() *thread {
	t := &thread{}
	next, stop := iter.Pull(func(yield func(struct{}) bool) {
		defer func() {
			if r := recover(); r != nil && r != (unwound{}) {
				panic(crash(r))
			}
		}()
		for t.yield = yield; ; t.suspend() {
			t.task()
			c.idle = append(c.idle, t)
		}
	})
	t.stop, t.resume = stop, func() {
		c.current = t
		next()
	}
	c.threads = append(c.threads, t)
	return t
}

func (t *thread) suspend() {
	if !t.yield(struct{}{}) {
		panic(unwound{})
	}
}

// sleep lets everything else run for that long. The thread of a process that dies meanwhile never wakes.
func (c *clock) sleep(length time.Duration) {
	t := c.current
	c.schedule(t.owner, length, t.resume)
	t.suspend()
}

// doze is a sleep that rouse can cut short.
func (c *clock) doze(length time.Duration) {
	t := c.current
	t.nap++
	t.napping = true
	if nap := t.nap; length != never {
		c.schedule(t.owner, length, func() {
			if t.napping && t.nap == nap {
				t.napping = false
				t.resume()
			}
		})
	}
	t.suspend()
}

func (c *clock) rouse(t *thread) {
	if t.napping {
		t.napping = false
		c.schedule(t.owner, 0, t.resume)
	}
}

func (c *clock) close() {
	for _, t := range c.threads {
		t.stop()
	}
}

// turns is a mutex for threads.
type turns struct {
	clock   *clock
	taken   bool
	waiting []*thread
}

func (m *turns) Lock() {
	for m.taken {
		m.waiting = append(m.waiting, m.clock.current)
		m.clock.doze(never)
	}
	m.taken = true
}

func (m *turns) Unlock() {
	for _, t := range m.waiting {
		m.clock.rouse(t)
	}
	m.taken, m.waiting = false, nil
}
