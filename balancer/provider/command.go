package provider

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
)

// Shell returns a Config.Reload that runs a command line with sh -c. Nothing
// from a request is ever added to it.
func Shell(command string) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := run(ctx, "sh", "-c", command)
		return err
	}
}

// run runs a program, and returns the start of what it printed.
func run(ctx context.Context, program string, arguments ...string) (string, error) {
	const maxOutput = 8 << 10

	// A file, because a server that the command leaves running would hold a pipe open.
	log, err := os.CreateTemp("", "reseat-output-")
	if err != nil {
		return "", err
	}
	defer os.Remove(log.Name()) //nolint:errcheck // a leftover does no harm
	defer log.Close()           //nolint:errcheck // it is only read from here

	cmd := exec.CommandContext(ctx, program, arguments...)
	cmd.Stdout, cmd.Stderr = log, log
	failure := cmd.Run()
	printed, err := io.ReadAll(io.NewSectionReader(log, 0, maxOutput))
	output := strings.TrimSpace(string(printed))
	switch {
	case failure == nil:
		return output, err
	case ctx.Err() != nil:
		return output, context.Cause(ctx)
	case output == "":
		return output, failure
	}
	return output, fmt.Errorf("%w: %s", failure, output)
}
