package provider

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"
)

// Shell returns a Config.Reload that runs a command line with sh -c. Nothing
// from a request is ever added to it.
func Shell(command string) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := run(ctx, nil, "sh", "-c", command)
		return err
	}
}

// ShellConfirm returns a Config.Confirm that runs a command line with sh -c, with
// the URL in the variable RESEAT_PROBE.
func ShellConfirm(command string) func(ctx context.Context, url string) error {
	return func(ctx context.Context, url string) error {
		_, err := run(ctx, []string{"RESEAT_PROBE=" + url}, "sh", "-c", command)
		return err
	}
}

func limit(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no end after %v", timeout))
}

// run runs a program with further variables, and returns the start of what it printed.
func run(ctx context.Context, variables []string, program string, arguments ...string) (string, error) {
	const maxOutput = 8 << 10

	// A file, because a server that the command leaves running would hold a pipe open.
	log, err := os.CreateTemp("", "reseat-output-")
	if err != nil {
		return "", err
	}
	// With no name, not even a kill leaves it behind. Windows removes no open file.
	if err := os.Remove(log.Name()); err != nil {
		defer os.Remove(log.Name()) //nolint:errcheck // a leftover does no harm
	}
	defer log.Close() //nolint:errcheck // it is only read from here

	cmd := exec.CommandContext(ctx, program, arguments...)
	cmd.Env = append(os.Environ(), variables...)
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
