package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

// interruptible returns a context that Ctrl-C and SIGTERM end. The first signal
// asks a command to finish with what it has. A second one kills it.
func interruptible() context.Context {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx
}

// outliveTerminal is for a command that changes a live system. From now until the
// process exits, a write to a closed pipe is a mere error, and a hang-up is like
// SIGTERM. Neither signal kills when it comes again, as both do from one logout.
func (a *app) outliveTerminal(cmd *cobra.Command) {
	if !a.ownsProcess {
		return
	}
	// They are caught, for children would inherit signals that are ignored.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		ctx, _ := signal.NotifyContext(cmd.Context(), syscall.SIGHUP)
		cmd.SetContext(ctx)
	}
}
