// Command power is reseat with a view of the power that VMs draw, and a constraint
// that caps it for a rack.
//
//	go run ./examples/power solve examples/power/cluster.json
package main

import "github.com/reseat-go/reseat/cli"

func main() { cli.Main(Plugin()) }
