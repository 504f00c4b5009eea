package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/reseat-go/reseat/cluster"
	"github.com/reseat-go/reseat/internal/english"
)

// fitJSON is what --json prints of a fit. Scripts depend on its names.
type fitJSON struct {
	cluster.Filling `json:",inline"`
	Bound           int             `json:"bound"`
	WithFailover    cluster.Filling `json:"withFailover"`
	planJSON        `json:",inline"`
}

func (a *app) fitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fit CLUSTER --vm cpu=N,mem=SIZE",
		Short: "Count how many more VMs of a size fit",
		Long: `Fit counts the VMs of one size that the nodes that are up can still take, and
how many of them while any one node can still be lost.

With --max-moves it moves up to that many VMs, so that more fit. The plan that
--output writes makes that room, and starts no VM.

Exit codes: 0 a count, even of none; 1 bad input or usage; 3 no plan keeps
the limits; 4 undecided.`,
		Example: `  reseat fit cluster.yaml --vm cpu=4,mem=16GiB
  reseat fit cluster.yaml --vm cpu=8,mem=64GiB,gpu=1 --max-moves 10 --output plan.json`,
	}
	var size string
	cmd.Flags().StringVar(&size, "vm", "", "the `SIZE` of a new VM, as in cpu=4,mem=16GiB")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if size == "" && len(args) > 0 {
			return usageError(cmd, errors.New("missing --vm"))
		}
		return arguments("CLUSTER")(cmd, args)
	}
	capacity := new(cluster.Capacity)
	run := a.jobCommand(cmd, func(ctx context.Context, c *cluster.Cluster, _ []string, o cluster.Options) (*cluster.Result, error) {
		vm, err := c.ParseSize(size)
		if err != nil {
			return nil, fmt.Errorf("--vm: %w", err)
		}
		found, err := cluster.Fit(ctx, c, cluster.FitJob{VM: vm}, o)
		if err != nil {
			return nil, err
		}
		capacity = found
		return found.Result, nil
	})
	run.encode = func(out io.Writer, plan planJSON) error {
		return printJSON(out, fitJSON{capacity.Filling, capacity.Bound, capacity.WithFailover, plan})
	}
	run.show = func(p *page, _ *cluster.Result) { p.capacity(run.cluster, capacity) }
	return cmd
}

// capacity adds the counts, where the new VMs would go, and the plan that makes their room.
func (p *page) capacity(c *cluster.Cluster, fit *cluster.Capacity) {
	text := fmt.Sprintf("There is room for %s", english.Count(fit.Count, "such VM"))
	if len(fit.Actions) > 0 {
		text += " after " + english.Count(len(fit.Actions), "move")
	}
	if fit.Bound > fit.Count {
		p.linef("%s, and for no more than %d.", text, fit.Bound)
	} else {
		p.linef("%s, and no more.", text)
	}
	if fit.Count > 0 {
		p.linef("There is room for %d while any one node can be lost.", fit.WithFailover.Count)
		rows, nodes := [][]string{{"NODE", "NEW VMS", "WITH FAILOVER"}}, slices.Sorted(maps.Keys(fit.Placements))
		for node := range fit.WithFailover.Placements {
			if i, listed := slices.BinarySearch(nodes, node); !listed {
				nodes = slices.Insert(nodes, i, node)
			}
		}
		shown := p.shown(len(nodes), listedNodes)
		for _, node := range nodes[:shown] {
			rows = append(rows, []string{node, fmt.Sprint(fit.Placements[node]), fmt.Sprint(fit.WithFailover.Placements[node])})
		}
		p.table(rows)
		p.more(len(nodes) - shown)
	}
	if len(fit.Actions) > 0 {
		p.actions(c, fit.Actions)
	}
	p.remarks(fit.Result)
}
