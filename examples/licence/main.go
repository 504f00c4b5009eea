// Command licence is reseat with one more constraint: a licence that covers only so
// many nodes.
//
//	go run ./examples/licence solve examples/licence/cluster.json
package main

import "github.com/reseat-go/reseat/cli"

func main() { cli.Main(Plugin()) }
