package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/reseat-go/reseat/internal/suggest"
)

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w\nUsage: %s\nRun '%s --help' for more", err, cmd.UseLine(), cmd.CommandPath())
}

func flagError(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && unknown.GetSpecifiedShortnames() == "" {
		var known []string
		cmd.Flags().VisitAll(func(f *pflag.Flag) { known = append(known, "--"+f.Name) })
		err = fmt.Errorf("%w%s", err, suggest.Hint("--"+unknown.GetSpecifiedName(), slices.Values(known)))
	}
	return usageError(cmd, err)
}

// refuseEmptyFlags catches a shell variable that was not set, as in --drain "$NODE",
// which would otherwise pass for no flag at all.
func refuseEmptyFlags(cmd *cobra.Command, args []string) error {
	var empty error
	// A list keeps no trace of an empty value, so go over the words again, setting nothing.
	again := pflag.NewFlagSet(cmd.Name(), pflag.ContinueOnError)
	again.AddFlagSet(cmd.Flags())
	again.SetOutput(io.Discard)
	_ = again.ParseAll(args, func(f *pflag.Flag, value string) error { // cobra reports any other fault
		if value == "" {
			empty = usageError(cmd, fmt.Errorf("the value of --%s is empty", f.Name))
		}
		return empty
	})
	return empty
}

// arguments requires one argument for each name.
func arguments(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names):
			return usageError(cmd, fmt.Errorf("missing %s", strings.Join(names[len(args):], " and ")))
		case len(args) > len(names):
			return usageError(cmd, fmt.Errorf("unexpected argument %q", args[len(names)]))
		}
		return nil
	}
}
