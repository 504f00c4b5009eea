package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/reseat-go/reseat/cluster"
	"github.com/reseat-go/reseat/internal/english"
)

// consolidationJSON is what --json prints of a consolidation. Scripts depend on its names.
type consolidationJSON struct {
	On       int `json:"on"`
	Bound    int `json:"bound"`
	planJSON `json:",inline"`
}

func (a *app) consolidateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "consolidate CLUSTER",
		Short: "Plan how to run on the fewest nodes",
		Long: `Consolidate empties as many of the nodes that are up as it can, and shuts them
down. Among as few, it keeps the nodes that take the fewest moves. It says how far
it is from the fewest possible. Each loss of one node that is survived now still
is afterwards, and the cluster's quorum stays on.

` + jobExitCodes,
		Example: `  reseat consolidate cluster.yaml --output night.json --after night.yaml
  reseat consolidate cluster.yaml --no-failover`,
		Args: arguments("CLUSTER"),
	}
	var job cluster.ConsolidateJob
	addNoFailoverFlag(cmd, &job.NoFailover)
	made := new(cluster.Consolidation)
	run := a.jobCommand(cmd, func(ctx context.Context, c *cluster.Cluster, _ []string, o cluster.Options) (*cluster.Result, error) {
		found, err := cluster.Consolidate(ctx, c, job, o)
		if err != nil {
			return nil, err
		}
		made = found
		return found.Result, nil
	})
	run.encode = func(out io.Writer, plan planJSON) error {
		return printJSON(out, consolidationJSON{made.On, made.Bound, plan})
	}
	run.show = func(p *page, result *cluster.Result) {
		if made.On > made.Bound {
			p.linef("The cluster runs on %s; no plan has fewer than %d.", english.Count(made.On, "node"), made.Bound)
		} else {
			p.linef("The cluster runs on %s, the fewest possible.", english.Count(made.On, "node"))
		}
		p.result(run.cluster, result)
	}
	return cmd
}

func addNoFailoverFlag(cmd *cobra.Command, noFailover *bool) {
	cmd.Flags().BoolVar(noFailover, "no-failover", false, "let the loss of a node that is survived now be fatal afterwards")
}
