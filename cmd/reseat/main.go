// Command reseat plans how to reconfigure a cluster. See docs/commands.md.
package main

import (
	"github.com/reseat-go/reseat/balancer/service"
	"github.com/reseat-go/reseat/cli"
)

func main() { cli.Main(service.Plugin()) }
