package shell

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/reseat-go/reseat/stack"
)

// newRoot returns the program as a cobra command, for cobra's completion
// scripts. The grammar does the parsing, since it must read the same in a
// script, where dashes and letter case are as people typed them.
func newRoot(streams Streams) *cobra.Command {
	root := &cobra.Command{
		Use:                program,
		Args:               cobra.ArbitraryArgs,
		DisableFlagParsing: true,
		SilenceErrors:      true,
		SilenceUsage:       true,
		RunE: func(cmd *cobra.Command, args []string) error {
			in, err := newInvocation(args, streams)
			if err != nil {
				return err
			}
			return in.run(cmd.Context())
		},
		ValidArgsFunction: completeArguments,
	}
	root.SetOut(streams.Out)
	root.SetErr(streams.Err)
	root.SetHelpCommand(&cobra.Command{Hidden: true}) // "help" is the grammar's
	return root
}

// completeArguments serves the user's own shell, with the names in the state file.
func completeArguments(_ *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	in, err := newInvocation(args, Streams{})
	if err != nil { // an option awaits its value
		return nil, cobra.ShellCompDirectiveDefault
	}
	cloud, err := load(cmp.Or(in.options["--state"], defaultState))
	if err != nil {
		cloud = stack.New()
	}
	choices, isFile := in.grammar.complete(cloud, in.tokens, typed)
	if isOption(typed) {
		options := append(unusedOptions(programOptions(), in.options), "--help")
		choices = append(choices, startingWith(typed, options)...)
	}
	if isScript := len(in.tokens) == 0 && len(choices) == 0; isFile || isScript {
		return nil, cobra.ShellCompDirectiveDefault
	}
	return choices, cobra.ShellCompDirectiveNoFileComp
}
