// Command price is reseat with one more objective: the price of the nodes that
// stay online.
//
//	go run ./examples/price solve examples/price/cluster.json
package main

import "github.com/reseat-go/reseat/cli"

func main() { cli.Main(Plugin()) }
