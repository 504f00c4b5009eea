package balancer

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"sync"
	"time"
)

// DefaultWindow is how long a LoadBalancer gathers changes unless told otherwise.
const DefaultWindow = 10 * time.Second

const (
	// The pause after a failed update doubles from firstPause to longestPause.
	firstPause   = 500 * time.Millisecond
	longestPause = 30 * time.Second
	// flushAttempts is how many times Flush tries before it gives its caller the error.
	flushAttempts = 3
)

// ErrClosed is the error of a request that comes after Close.
var ErrClosed = errors.New("the load balancer is closed")

// PortError is wrapped by the error of a provider whose server cannot open a
// port, and has been left as it was. The load balancer then puts into effect all
// that does not need that port.
type PortError struct {
	Address netip.AddrPort
	Err     error
}

func (e *PortError) Error() string { return fmt.Sprintf("cannot listen on %s: %v", e.Address, e.Err) }
func (e *PortError) Unwrap() error { return e.Err }

// Provider puts tables into effect. It gets one call at a time.
type Provider interface {
	// Discover returns the table that is in effect already, or the zero Table.
	Discover(ctx context.Context) (Table, error)
	// Update puts a table into effect, and reports whether the server had to
	// reload for it. If it fails, the previous table must stay.
	Update(ctx context.Context, table Table) (reloaded bool, err error)
}

// Update is the report of one attempt to put a table into effect.
type Update struct {
	Table          Table
	Added, Removed []Endpoint // since the last update that succeeded
	Reloaded       bool
	Err            error // if not nil, nothing changed, and the update will be tried again
}

// Option changes how a LoadBalancer works.
type Option func(*LoadBalancer)

// Window sets how long changes are gathered, counted from the first of them.
func Window(d time.Duration) Option { return func(lb *LoadBalancer) { lb.window = d } }

// OnUpdate has each update reported, one at a time. The function must not call
// Flush or Close.
func OnUpdate(report func(Update)) Option { return func(lb *LoadBalancer) { lb.report = report } }

// LoadBalancer takes one stream of requests, and gives its provider a new table
// a window after each burst of changes began. Its methods are safe for
// concurrent use, and a slow provider never holds requests back.
type LoadBalancer struct {
	provider Provider
	window   time.Duration
	report   func(Update)

	// turn is held during an update, and guards the fields below it. It is a
	// channel so that a context can end the wait for it.
	turn    chan struct{}
	applied Table
	inStep  bool          // the provider is known to have applied
	pause   time.Duration // after the last update, if it failed

	mu        sync.Mutex // guards the rest
	frontEnds *ChangeableSet[FrontEnd]
	backEnds  *ChangeableSet[BackEnd]
	ports     portUses
	latest    content
	pending   bool        // latest has yet to be given to the provider
	timer     *time.Timer // of the open window or of the next attempt, or nil
	forPort   bool        // timer only waits for a port to be free, so a change need not wait for it
	closed    bool
}

type content struct {
	frontEnds Snapshot[FrontEnd]
	backEnds  Snapshot[BackEnd]
}

// Start returns a load balancer that begins with the front ends and back ends
// that its provider discovers. The caller must Close it.
func Start(ctx context.Context, provider Provider, options ...Option) (*LoadBalancer, error) {
	lb := &LoadBalancer{
		provider: provider,
		window:   DefaultWindow,
		report:   func(Update) {},
		turn:     make(chan struct{}, 1),
		ports:    make(portUses),
		pending:  true, // the provider's own settings may have changed since it last ran
	}
	for _, option := range options {
		option(lb)
	}
	if lb.window < 0 {
		return nil, fmt.Errorf("the window is %v: it cannot be negative", lb.window)
	}
	var err error
	if lb.applied, err = provider.Discover(ctx); err != nil {
		return nil, err
	}
	lb.frontEnds = NewChangeableSet(func(s Snapshot[FrontEnd]) { lb.latest.frontEnds = s })
	lb.backEnds = NewChangeableSet(func(s Snapshot[BackEnd]) { lb.latest.backEnds = s })
	for _, f := range lb.applied.frontEnds {
		lb.route(Request{Add, f})
	}
	for _, b := range lb.applied.backEnds {
		lb.route(Request{Add, b})
	}
	return lb, nil
}

// Submit takes a request, and opens a window if it changes something and none is
// open. A request that it refuses changes nothing.
func (lb *LoadBalancer) Submit(request Request) error {
	request, err := canonical(request)
	if err != nil {
		return err
	}
	lb.mu.Lock()
	defer lb.mu.Unlock()
	if lb.closed {
		return ErrClosed
	}
	if f, ok := request.Value.(FrontEnd); ok && request.Kind == Add {
		if err := lb.ports.admit(f); err != nil {
			return err
		}
	}
	if lb.route(request) {
		if lb.forPort {
			lb.stopTimer()
		}
		lb.updateIn(lb.window)
	}
	return nil
}

// BackEnds returns the back ends after the requests so far, in effect yet or not.
func (lb *LoadBalancer) BackEnds() Snapshot[BackEnd] {
	lb.mu.Lock()
	defer lb.mu.Unlock()
	return lb.latest.backEnds
}

// route hands a canonical request to its set.
func (lb *LoadBalancer) route(request Request) (changed bool) {
	switch v := request.Value.(type) {
	case FrontEnd:
		if changed = lb.frontEnds.Apply(ChangeRequest[FrontEnd]{request.Kind, v}); changed {
			lb.ports.count(request.Kind, v)
		}
	case BackEnd:
		changed = lb.backEnds.Apply(ChangeRequest[BackEnd]{request.Kind, v})
	}
	return changed
}

// updateIn schedules an update, unless one is scheduled already. The caller holds mu.
func (lb *LoadBalancer) updateIn(delay time.Duration) {
	lb.pending = true
	if lb.timer != nil || lb.closed {
		return
	}
	var timer *time.Timer
	timer = time.AfterFunc(delay, func() {
		lb.turn <- struct{}{}
		defer func() { <-lb.turn }()
		lb.mu.Lock()
		due := lb.timer == timer // or a flush came first
		lb.mu.Unlock()
		if due {
			_ = lb.update(context.Background()) // it is reported, and tried again
		}
	})
	lb.timer = timer
}

// stopTimer drops the scheduled update. The caller holds mu.
func (lb *LoadBalancer) stopTimer() {
	if lb.timer != nil {
		lb.timer.Stop()
		lb.timer, lb.forPort = nil, false
	}
}

// Flush ends the window now, and returns once the requests submitted so far are
// in effect. If the update fails three times it returns the error, and the load
// balancer goes on trying until Close.
func (lb *LoadBalancer) Flush(ctx context.Context) error {
	select {
	case lb.turn <- struct{}{}:
		defer func() { <-lb.turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	for attempt := range flushAttempts - 1 {
		err := lb.update(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-time.After(firstPause << attempt):
		case <-ctx.Done():
			return errors.Join(err, context.Cause(ctx))
		}
	}
	return lb.update(ctx)
}

// Close ends the stream of requests, and flushes.
func (lb *LoadBalancer) Close(ctx context.Context) error {
	lb.mu.Lock()
	lb.closed = true
	lb.stopTimer()
	lb.mu.Unlock()
	return lb.Flush(ctx)
}

// update gives the provider what is pending, and schedules another attempt if
// that fails. The caller holds turn.
func (lb *LoadBalancer) update(ctx context.Context) error {
	lb.mu.Lock()
	latest, pending := lb.latest, lb.pending
	lb.pending = false
	lb.stopTimer()
	lb.mu.Unlock()
	if !pending {
		return nil
	}

	table, err := Match(slices.Collect(latest.frontEnds.All()), slices.Collect(latest.backEnds.All()))
	restInEffect := false
	if err == nil {
		restInEffect, err = lb.emitAroundPorts(ctx, table)
	}
	if err == nil {
		lb.pause = 0
		return nil
	}
	lb.pause = min(max(2*lb.pause, firstPause), longestPause)
	lb.mu.Lock()
	defer lb.mu.Unlock()
	lb.forPort = restInEffect && lb.timer == nil && !lb.closed
	lb.updateIn(lb.pause)
	return err
}

// emitAroundPorts emits a table. If a port cannot be opened, that is the error, and
// it emits the rest: one busy port must not keep a removed back end in service.
func (lb *LoadBalancer) emitAroundPorts(ctx context.Context, table Table) (restInEffect bool, err error) {
	err = lb.emit(ctx, table)
	busy, ok := errors.AsType[*PortError](err)
	if !ok {
		return err == nil, err
	}
	rest, restErr := table.holdingBack(Port(busy.Address.Port()), lb.applied)
	if restErr == nil && len(table.without(rest)) > 0 {
		restInEffect, restErr = lb.emitAroundPorts(ctx, rest)
	}
	return restInEffect, errors.Join(err, restErr)
}

func (lb *LoadBalancer) emit(ctx context.Context, table Table) error {
	u := Update{Table: table, Added: table.without(lb.applied), Removed: lb.applied.without(table)}
	if lb.inStep && len(u.Added) == 0 && len(u.Removed) == 0 {
		return nil // the window's changes cancelled out
	}
	u.Reloaded, u.Err = lb.provider.Update(ctx, table)
	if u.Err == nil {
		lb.applied, lb.inStep = table, true
	} else if !errors.As(u.Err, new(*PortError)) { // which leaves the server as it was
		lb.inStep = false
	}
	lb.report(u)
	return u.Err
}
