package provider_test

import (
	"context"
	"errors"
	"log"
	"os"

	"github.com/reseat-go/reseat/balancer"
	"github.com/reseat-go/reseat/balancer/provider"
)

// This is the heart of the command reseat lb.
func Example() {
	ctx := context.Background()
	file, err := provider.Open(ctx, provider.Config{
		Format: provider.HAProxy,
		Path:   "/etc/haproxy/reseat.cfg",
		Reload: provider.Shell("systemctl reload haproxy"),
	})
	if err != nil {
		log.Fatal(err)
	}
	lb, err := balancer.Start(ctx, file)
	if err != nil {
		log.Fatal(err)
	}
	err = lb.Consume(ctx, os.Stdin, func(bad *balancer.LineError) { log.Print(bad) })
	if err := errors.Join(err, lb.Close(ctx), file.Close()); err != nil {
		log.Fatal(err)
	}
}
