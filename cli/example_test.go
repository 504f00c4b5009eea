package cli_test

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/reseat-go/reseat/cli"
)

func ExampleRun() {
	args := []string{"solve", "../examples/cluster.json", "--max-moves", "0"}
	fmt.Println("exit code", cli.Run(context.Background(), args, os.Stdin, io.Discard, os.Stderr))
	// Output: exit code 3
}
