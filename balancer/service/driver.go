package service

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/reseat-go/reseat/balancer"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
)

// DefaultGrace is the Grace of a Driver unless it is told otherwise.
const DefaultGrace = 5 * time.Second

// Option changes how a Driver works.
type Option func(*Driver)

// Grace sets how long a VM stays untouched after it has left the load balancer.
// Requests under way need time to end, and with package provider a client that
// had connected before has 4 s to send its first.
func Grace(d time.Duration) Option { return func(driver *Driver) { driver.grace = d } }

// Driver is a plan.Driver that keeps a load balancer in step with another
// driver. A back end leaves, flushed, before its VM stops or moves, and joins
// once the VM runs. VMs that serve one front end from one node are one back end,
// which stays for as long as any of them is in service.
type Driver struct {
	next  plan.Driver
	lb    *balancer.LoadBalancer
	grace time.Duration

	mu      sync.Mutex // guards the rest, and keeps requests in the order of the counts
	view    *View
	serving map[model.VM]netip.Addr // the VMs in service, and where
	counts  map[balancer.BackEnd]int
}

// NewDriver returns a driver for one run that starts from m, which needs a View.
// It first makes the load balancer agree with m: it adds the view's front ends
// and the back ends that run, and removes those at the view's nodes that do not.
// It leaves all else in the load balancer alone.
func NewDriver(ctx context.Context, m *model.Model, lb *balancer.LoadBalancer, next plan.Driver, options ...Option) (*Driver, error) {
	view, ok := FindView(m)
	if !ok {
		return nil, fmt.Errorf("the model has no %s view, which says what the load balancer is to serve", ViewID)
	}
	if err := view.Validate(m); err != nil {
		return nil, err
	}
	d := &Driver{
		next: next, lb: lb, grace: DefaultGrace, view: view.clone(),
		serving: make(map[model.VM]netip.Addr), counts: make(map[balancer.BackEnd]int),
	}
	for _, option := range options {
		option(d)
	}
	if err := d.announce(m); err != nil {
		return nil, err
	}
	if err := lb.Flush(ctx); err != nil {
		return nil, err
	}
	return d, nil
}

func (d *Driver) announce(m *model.Model) (err error) {
	for f := range d.view.FrontEnds() {
		if err := d.lb.Submit(balancer.Request{Kind: balancer.Add, Value: f}); err != nil {
			return err
		}
	}
	for vm := range d.view.served.All() {
		if m.State(vm) == model.Running {
			err = errors.Join(err, d.join(vm, d.view.addresses.At(m.Host(vm))))
		}
	}
	nodes := make(map[netip.Addr]bool, d.view.addresses.Len())
	for _, ip := range d.view.addresses.All() {
		nodes[ip] = true
	}
	for b := range d.lb.BackEnds().All() {
		_, ours := d.view.servers[balancer.FrontEnd{Protocol: b.Protocol, Domain: b.Domain, Port: b.Port}]
		if ours && nodes[b.HostIP] && d.counts[b] == 0 {
			err = errors.Join(err, d.lb.Submit(balancer.Request{Kind: balancer.Remove, Value: b}))
		}
	}
	return err
}

// Do implements plan.Driver. If the load balancer cannot let go of a VM, the
// action fails without having started. If the run stops before the grace is over,
// the error is plan.ErrCalledOff. After any error but plan.ErrOutcomeUnknown, the
// VM joins again where it was.
func (d *Driver) Do(ctx context.Context, step plan.Step) error {
	a := step.Action
	if !d.follow(a) {
		return d.next.Do(ctx, step)
	}
	source, err := d.drain(ctx, a.VM)
	if err == nil {
		err = d.next.Do(ctx, step)
	}
	switch {
	case errors.Is(err, plan.ErrOutcomeUnknown):
	case err != nil:
		d.restore(ctx, a.VM, source)
	default:
		d.restore(ctx, a.VM, d.destination(a))
	}
	return err
}

// follow takes note of an action's substitutions, and reports whether it starts,
// stops or moves a VM that serves.
func (d *Driver) follow(a plan.Action) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, e := range slices.Concat(a.Pre, a.Post) {
		if e.Kind == plan.SubstituteEvent {
			d.view.Substitute(e.VM, e.NewVM)
		}
	}
	return !a.Kind.OnNode() && a.Kind != plan.Allocate && len(d.view.served.At(a.VM)) > 0
}

// destination returns where the VM of an action then runs, or the zero Addr.
func (d *Driver) destination(a plan.Action) netip.Addr {
	switch a.Kind {
	case plan.BootVM:
		return d.view.addresses.At(a.Node)
	case plan.MigrateVM, plan.ResumeVM:
		return d.view.addresses.At(a.To)
	default:
		return netip.Addr{}
	}
}

// drain takes a VM out of service, and returns where it was in service, or the zero Addr.
func (d *Driver) drain(ctx context.Context, vm model.VM) (netip.Addr, error) {
	source, err := d.leave(vm)
	if !source.IsValid() {
		return source, nil
	}
	if err == nil {
		err = d.lb.Flush(ctx)
	}
	if err != nil {
		return source, fmt.Errorf("taking it out of the load balancer: %w", err)
	}
	select {
	case <-time.After(d.grace):
	case <-plan.Stopping(ctx):
	case <-ctx.Done():
		return source, context.Cause(ctx)
	}
	select {
	case <-plan.Stopping(ctx): // even if the grace is over too
		return source, plan.ErrCalledOff
	default:
		return source, nil
	}
}

// restore puts a VM in service, unless ip is the zero Addr.
//
// It returns no error, for the action is over, and to call it failed would make
// the run's model wrong. The load balancer reports the failure and tries again,
// and no other VM leaves before a flush has put this one in effect too.
func (d *Driver) restore(ctx context.Context, vm model.VM, ip netip.Addr) {
	if ip.IsValid() && d.join(vm, ip) == nil {
		_ = d.lb.Flush(ctx)
	}
}

func (d *Driver) join(vm model.VM, ip netip.Addr) (err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.serving[vm] = ip
	for _, f := range d.view.served.At(vm) {
		d.counts[f.At(ip)]++
		err = errors.Join(err, d.lb.Submit(balancer.Request{Kind: balancer.Add, Value: f.At(ip)}))
	}
	return err
}

func (d *Driver) leave(vm model.VM) (ip netip.Addr, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	ip, serving := d.serving[vm]
	if !serving {
		return ip, nil
	}
	delete(d.serving, vm)
	for _, f := range d.view.served.At(vm) {
		if d.counts[f.At(ip)]--; d.counts[f.At(ip)] == 0 {
			err = errors.Join(err, d.lb.Submit(balancer.Request{Kind: balancer.Remove, Value: f.At(ip)}))
		}
	}
	return ip, err
}
