// Command reseat plans how to reconfigure a cluster. See docs/operators/commands.md.
package main

import (
	"github.com/reseat-go/reseat/balancer/service"
	"github.com/reseat-go/reseat/cli"
	"github.com/reseat-go/reseat/cluster/libvirt"
	"github.com/reseat-go/reseat/cluster/proxmox"
)

func main() { cli.Main(service.Plugin(), libvirt.Plugin(), proxmox.Plugin()) }
