package balancer_test

import (
	"context"
	"fmt"
	"log"
	"slices"
	"strings"

	"github.com/reseat-go/reseat/balancer"
)

// printer is a provider that prints each table.
type printer struct{}

func (printer) Discover(context.Context) (balancer.Table, error) { return balancer.Table{}, nil }

func (printer) Update(_ context.Context, table balancer.Table) (bool, error) {
	for _, host := range table.Hosts() {
		for _, pair := range host.Pairs {
			fmt.Println(pair.FrontEnd, "->", pair.Server())
		}
	}
	return false, nil
}

func Example() {
	requests := `{"kind": "add", "value": {"protocol": "http", "domain": "shop.test", "port": 80}}
{"kind": "add", "value": {"protocol": "http", "domain": "shop.test", "port": 8080}}
{"kind": "add", "value": {"protocol": "http", "domain": "shop.test", "port": 80, "host_ip": "10.0.0.7"}}
{"kind": "add", "value": {"protocol": "http", "domain": "shop.test", "port": 80, "host_ip": "10.0.0"}}
{"kind": "add", "value": {"protocol": "http", "domain": "Shop.Test", "port": "default", "host_ip": "10.0.0.8"}}`

	ctx := context.Background()
	lb, err := balancer.Start(ctx, printer{})
	if err != nil {
		log.Fatal(err)
	}
	if err := lb.Consume(ctx, strings.NewReader(requests), func(bad *balancer.LineError) { fmt.Println(bad) }); err != nil {
		log.Fatal(err)
	}
	if err := lb.Close(ctx); err != nil {
		log.Fatal(err)
	}
	// Output:
	// line 4: host_ip "10.0.0" is not an IPv4 or IPv6 address
	// http://shop.test:80 -> 10.0.0.7:80
	// http://shop.test:80 -> 10.0.0.8:80
	// http://shop.test:8080 -> 10.0.0.8:8080
}

func ExampleChangeableSet() {
	set := balancer.NewChangeableSet(func(s balancer.Snapshot[string]) { fmt.Println(slices.Collect(s.All())) })
	set.Apply(balancer.ChangeRequest[string]{Kind: balancer.Add, Value: "a"})
	set.Apply(balancer.ChangeRequest[string]{Kind: balancer.Add, Value: "b"})
	set.Apply(balancer.ChangeRequest[string]{Kind: balancer.Add, Value: "a"}) // dropped
	set.Apply(balancer.ChangeRequest[string]{Kind: balancer.Remove, Value: "a"})
	// Output:
	// [a]
	// [a b]
	// [b]
}
