// Command loadbalancer drains two nodes while a shop stays open. It solves for a
// plan that keeps two of the shop's three VMs in service, and runs it with a load
// balancer in step.
//
// The hypervisor and the balancer only print. For a real balancer, take the
// provider from provider.Open, as docs/operators/load-balancer.md describes.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/netip"

	"github.com/reseat-go/reseat/balancer"
	"github.com/reseat-go/reseat/balancer/service"
	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver"
)

func main() {
	ctx := context.Background()
	inst, err := drainTwoNodes()
	if err != nil {
		log.Fatal(err)
	}
	result, err := solver.Solve(ctx, inst, solver.With(service.Plugin().Bindings...))
	if err != nil {
		log.Fatal(err)
	}
	if err := run(ctx, result.Plan); err != nil {
		log.Fatal(err)
	}
}

// drainTwoNodes returns five nodes, of which the first three each run a VM of the
// shop, and asks for two of those VMs to move to the spare nodes.
func drainTwoNodes() (constraint.Instance, error) {
	m, services := model.New(), new(service.View)
	m.Attach(services)
	for i := range byte(5) {
		if err := services.SetAddress(m.AddNode(), netip.AddrFrom4([4]byte{10, 0, 0, 10 + i})); err != nil {
			return constraint.Instance{}, err
		}
	}
	shop := balancer.FrontEnd{Protocol: balancer.HTTP, Domain: "shop.test", Port: 80}
	web := []model.VM{m.AddRunningVM(0), m.AddRunningVM(1), m.AddRunningVM(2)}
	m.VMAttributes().Set(web[0], "migrate", model.Int(3))
	m.VMAttributes().Set(web[1], "migrate", model.Int(8))
	return constraint.Instance{Model: m, Constraints: []constraint.Constraint{
		constraint.Fence(web[0], 3),
		constraint.Fence(web[1], 4),
		service.InService(shop, 2),
	}}, services.Serve(shop, web...)
}

func run(ctx context.Context, p *plan.Plan) (err error) {
	lb, err := balancer.Start(ctx, printer{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lb.Close(ctx)) }()

	hypervisor := plan.DriverFunc(func(_ context.Context, step plan.Step) error {
		fmt.Println("hypervisor:", step.Action.Describe(p.Origin))
		return nil
	})
	// No request is under way in a balancer that only prints, so there is none to wait for.
	driver, err := service.NewDriver(ctx, p.Origin, lb, hypervisor, service.Grace(0))
	if err != nil {
		return err
	}
	_, err = plan.Run(ctx, p, driver)
	return err
}

// printer is a balancer.Provider that prints each table.
type printer struct{}

func (printer) Discover(context.Context) (balancer.Table, error) { return balancer.Table{}, nil }

func (printer) Update(_ context.Context, table balancer.Table) (reloaded bool, err error) {
	var servers []netip.AddrPort
	for _, host := range table.Hosts() {
		for _, pair := range host.Pairs {
			servers = append(servers, pair.Server())
		}
	}
	fmt.Println("balancer:  ", servers)
	return false, nil
}
