package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reseat-go/reseat/cluster"
)

func (a *app) drainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "drain CLUSTER NODES...",
		Short: "Plan how to empty nodes",
		Long: `Drain plans the migrations that empty the nodes, which stay on. It moves the
fewest other VMs, then keeps the wishes, and then leaves the nodes that receive
VMs as cool as can be. A fault elsewhere is reported, and blocks nothing.

NODES are names, globs or label=value. If some VMs cannot leave, drain says what
stops each, and what would help.

` + jobExitCodes,
		Example: `  reseat drain cluster.yaml pve03 --output plan.json
  reseat drain cluster.yaml rack=b --partial
  reseat drain cluster.yaml pve03 --cordon --after drained.yaml`,
		ValidArgsFunction: a.completeNodes,
	}
	var job cluster.DrainJob
	var cordon bool
	cmd.Flags().BoolVar(&job.Partial, "partial", false, "move what can move, even if some VMs cannot")
	cmd.Flags().BoolVar(&cordon, "cordon", false, "have --after write the nodes as cordoned")
	run := a.jobCommand(cmd, func(ctx context.Context, c *cluster.Cluster, nodes []string, o cluster.Options) (*cluster.Result, error) {
		job.Nodes = nodes
		return cluster.Drain(ctx, c, job, o)
	})
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if cordon && run.after == "" {
			return usageError(cmd, errors.New("--cordon needs --after FILE"))
		}
		return arguments("CLUSTER", "NODES")(cmd, args[:min(2, len(args))])
	}
	run.adjust = func(after *cluster.Cluster, result *cluster.Result) error {
		if cordon && run.in.file == nil {
			return errors.New("--cordon needs a cluster file: an instance has no such state")
		}
		drained := result.Plan.Job.(cluster.DrainJob).Nodes
		for i, n := range after.Nodes {
			if cordon && n.State == cluster.Up && slices.Contains(drained, n.Name) {
				after.Nodes[i].State = cluster.Cordoned
			}
		}
		return nil
	}
	return cmd
}

func (a *app) restoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore CLUSTER PLAN",
		Short: "Plan how to take the VMs that a plan moved back",
		Long: `Restore takes the VMs that PLAN moved back to the nodes that they left, as far
as rules and room allow. No other VM moves. CLUSTER is the cluster as it is now,
after PLAN has run.

` + jobExitCodes,
		Example: `  reseat drain cluster.yaml pve03 --output out.json --after drained.yaml
  reseat restore drained.yaml out.json --output back.json`,
		Args: arguments("CLUSTER", "PLAN"),
	}
	run := a.jobCommand(cmd, func(ctx context.Context, c *cluster.Cluster, args []string, o cluster.Options) (*cluster.Result, error) {
		earlier, err := a.readClusterPlan(cmd, args[0])
		if err != nil {
			return nil, err
		}
		return cluster.Restore(ctx, c, earlier, o)
	})
	run.files = 2
	return cmd
}

func (a *app) repairCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "repair CLUSTER",
		Short: "Plan how to mend what is broken",
		Long: `Repair mends as much as can be, in the fewest moves. It starts the VMs of failed
nodes and the pending ones, empties the nodes in maintenance, ends overloads, and
makes broken rules and then wishes hold. It lists what it cannot mend.

Exit codes: 0 its best plan; 1 bad input or usage; 4 no plan in the time allowed.`,
		Example: `  reseat repair cluster.yaml --output plan.json
  reseat repair cluster.yaml --max-moves 10`,
		Args: arguments("CLUSTER"),
	}
	a.jobCommand(cmd, func(ctx context.Context, c *cluster.Cluster, _ []string, o cluster.Options) (*cluster.Result, error) {
		return cluster.Repair(ctx, c, o)
	})
	return cmd
}

func (a *app) balanceCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "balance CLUSTER",
		Short: "Plan how to even out the load",
		Long: `Balance brings every node that is up within the tolerance of the mean load, from
above and from below, or as near as can be, in the fewest moves. A cluster that
is balanced is left alone, so it is safe to run from a timer.

` + jobExitCodes,
		Example: `  reseat balance cluster.yaml --output plan.json
  reseat balance cluster.yaml --by mem=2,usage.cpu --tolerance 10%
  reseat balance cluster.yaml --above 80% --max-moves 5`,
		Args: arguments("CLUSTER"),
	}
	job := cluster.BalanceJob{Tolerance: new(cluster.DefaultTolerance)}
	cmd.Flags().Var((*measures)(&job.By), "by", "the `MEASURES` to even out, with their weights, as in mem=2,usage.cpu (default mem)")
	cmd.Flags().Var((*percent)(job.Tolerance), "tolerance", "how many `POINTS` from the mean a node may be")
	addNoFailoverFlag(cmd, &job.NoFailover)
	cmd.Flags().Var((*percent)(&job.Above), "above", "act only if a node's load is past `PERCENT`")
	a.jobCommand(cmd, func(ctx context.Context, c *cluster.Cluster, _ []string, o cluster.Options) (*cluster.Result, error) {
		if *job.Tolerance > 1 {
			return nil, errors.New("--tolerance is at most 100%")
		}
		return cluster.Balance(ctx, c, job, o)
	})
	return cmd
}

// percent is a flag that holds a share. It takes 5%, 5 and 0.05 for the same.
type percent float64

func (p *percent) Set(text string) error {
	number, hasSign := strings.CutSuffix(strings.TrimSpace(text), "%")
	x, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || !(x >= 0 && x <= 1e4) {
		return errors.New("it is a percentage, such as 5%")
	}
	if hasSign || x >= 1 {
		x /= 100
	}
	*p = percent(x)
	return nil
}

func (p *percent) String() string {
	if *p == 0 {
		return "0"
	}
	return fmt.Sprintf("%.4g%%", 100*float64(*p))
}

func (*percent) Type() string { return "percent" }

// measures is a flag such as mem=2,usage.cpu.
type measures []cluster.Measure

func (m *measures) Set(text string) (err error) {
	for item := range strings.SplitSeq(text, ",") {
		name, weight, weighed := strings.Cut(item, "=")
		measure := cluster.Measure{Name: strings.TrimSpace(name)}
		if weighed {
			measure.Weight, err = strconv.ParseFloat(strings.TrimSpace(weight), 64)
			if err != nil || !(measure.Weight >= 1e-3 && measure.Weight <= 1e3) {
				return fmt.Errorf("the weight of %s must be from 0.001 to 1000", measure.Name)
			}
		}
		*m = append(*m, measure)
	}
	return nil
}

func (*measures) String() string { return "" }

func (*measures) Type() string { return "measures" }
