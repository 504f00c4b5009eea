package cli

import (
	"github.com/spf13/cobra"

	"github.com/reseat-go/reseat/cluster"
)

func (a *app) statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status CLUSTER",
		Short: "Show each node's load, and what is broken",
		Long: `Status shows how loaded each node is, and lists the faults: VMs that are down,
overloads, and broken rules and wishes. A large cluster gets its extremes.

Exit codes: 0 whatever it finds; 1 bad input or usage.`,
		Example: `  reseat status cluster.yaml
  reseat status cluster.yaml --json`,
		Args: arguments("CLUSTER"),
	}
	var json, all bool
	addJSONFlags(cmd, &json, &all)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		c, err := a.readCluster(cmd, args[0])
		if err != nil {
			return err
		}
		line := startProgress(cmd.ErrOrStderr(), "looking for faults")
		report, err := cluster.Status(cmd.Context(), c, cluster.Options{Codecs: a.codecs, OnProgress: line.setHeadway})
		line.erase()
		if err != nil {
			return inFile(args[0], err)
		}
		if json {
			return printJSON(cmd.OutOrStdout(), report)
		}
		return newPage(all).status(report).print(cmd.OutOrStdout())
	}
	return cmd
}
