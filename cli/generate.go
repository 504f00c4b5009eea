package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reseat-go/reseat/internal/generate"
)

func (a *app) generateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "generate KIND",
		Short: "Make an instance of a known shape, from a seed",
		Long: `Generate writes an instance to benchmark with. The same kind and flags give the
same file on every machine. Each kind has its own default size.

Kinds:`,
		Example: `  reseat generate drain-grow --nodes 50000 --output large.json.gz
  reseat generate tight --fill 0.97 --seed 3 | reseat solve -`,
		Args: arguments("KIND"),
	}
	var kinds strings.Builder
	for _, k := range generate.Kinds() {
		fmt.Fprintf(&kinds, "\n  %-12s %s", k.Name, k.Summary)
		cmd.ValidArgs = append(cmd.ValidArgs, cobra.CompletionWithDesc(k.Name, k.Summary))
	}
	cmd.Long += kinds.String()

	var given generate.Params
	set := cmd.Flags()
	set.IntVar(&given.Nodes, "nodes", 0, "make `N` nodes")
	set.IntVar(&given.PerNode, "per-node", 0, "run `N` VMs on a node, on average")
	set.IntVar(&given.Resources, "resources", 0, "make `N` resources")
	set.Float64Var(&given.Fill, "fill", 0, "use this `SHARE` of a node, on average")
	set.Float64Var(&given.Rules, "rules", 0, "put this `SHARE` of the VMs under placement rules")
	set.Uint64Var(&given.Seed, "seed", 0, "seed the choices with `N`")
	output := set.StringP("output", "o", standardStream, "write to `FILE`; gzipped if it ends in .gz")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		kind, err := generate.Find(args[0])
		if err != nil {
			return usageError(cmd, err)
		}
		if err := checkOutputs(nil, *output); err != nil {
			return err
		}
		inst, err := kind.Instance(generate.Params{
			Nodes:     flagOr(cmd, "nodes", given.Nodes, kind.Defaults.Nodes),
			PerNode:   flagOr(cmd, "per-node", given.PerNode, kind.Defaults.PerNode),
			Resources: flagOr(cmd, "resources", given.Resources, kind.Defaults.Resources),
			Fill:      flagOr(cmd, "fill", given.Fill, kind.Defaults.Fill),
			Rules:     flagOr(cmd, "rules", given.Rules, kind.Defaults.Rules),
			Seed:      given.Seed,
		})
		if err != nil {
			return err
		}
		return writeFile(cmd, *output, func(w io.Writer) error { return a.codecs.WriteInstance(w, inst) })
	}
	return cmd
}

// flagOr returns a flag's value if the user gave it.
func flagOr[N int | float64](cmd *cobra.Command, name string, value, otherwise N) N {
	if cmd.Flags().Changed(name) {
		return value
	}
	return otherwise
}
