// Command aggiestack manages a small private cloud. See docs/operators/aggiestack.md.
package main

import (
	"context"
	"os"

	"github.com/reseat-go/reseat/stack/shell"
)

func main() {
	os.Exit(shell.Main(context.Background(), os.Args[1:], shell.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
}
