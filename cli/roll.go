package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reseat-go/reseat/cluster"
	"github.com/reseat-go/reseat/internal/english"
)

// rollJSON is what --json prints of a roll. Scripts depend on its names.
type rollJSON struct {
	Waves    []cluster.Wave `json:"waves"`
	Bound    int            `json:"bound"`
	planJSON `json:",inline"`
}

func (a *app) rollCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "roll CLUSTER [NODES...]",
		Short: "Plan how to maintain each node in turn",
		Long: `Roll plans waves: it empties some nodes, has them maintained, and goes on to the
next. VMs go to nodes that are done, so most move once. A last wave leaves the
cluster as even as it began. Apply runs the whole roll, and gives its command a
maintainNode action for each node, from which it returns once the node is back.

NODES are names, globs or label=value; the default is every node that is on. One
node is out at a time unless --parallel or --by says otherwise, since more can
cost a quorum. If some node cannot be emptied, there is no plan.

` + jobExitCodes,
		Example: `  reseat roll cluster.yaml --output roll.json
  reseat roll cluster.yaml --parallel max --output roll.json
  reseat roll cluster.yaml 'pve1*' --by rack`,
		Args: func(cmd *cobra.Command, args []string) error {
			return arguments("CLUSTER")(cmd, args[:min(1, len(args))])
		},
		ValidArgsFunction: a.completeNodes,
	}
	var job cluster.RollJob
	cmd.Flags().Var((*waveSize)(&job.Parallel), "parallel", "maintain up to `N` nodes at a time; max is as many as room allows (default 1)")
	cmd.Flags().StringVar(&job.By, "by", "", "maintain at a time the nodes that have one value of `LABEL`")
	maintenance := cmd.Flags().Duration("maintenance", cluster.DefaultMaintenance*time.Second, "the `TIME` that a node is out, for the estimates")
	rollout := new(cluster.Rollout)
	run := a.jobCommand(cmd, func(ctx context.Context, c *cluster.Cluster, nodes []string, o cluster.Options) (*cluster.Result, error) {
		for _, flag := range []string{"max-moves", "max-end", "record"} {
			if cmd.Flags().Changed(flag) {
				return nil, usageError(cmd, fmt.Errorf("a roll takes no --%s, since it is many solves", flag))
			}
		}
		if job.Nodes, job.Maintenance = nodes, int(maintenance.Seconds()); job.Maintenance < 1 {
			return nil, errors.New("--maintenance must be at least a second")
		}
		found, err := cluster.Roll(ctx, c, job, o)
		if err != nil {
			return nil, err
		}
		rollout = found
		return found.Result, nil
	})
	for _, flag := range []string{"max-moves", "max-end", "record"} {
		cmd.Flags().Lookup(flag).Hidden = true
	}
	run.encode = func(out io.Writer, plan planJSON) error {
		return printJSON(out, rollJSON{rollout.Waves, rollout.Bound, plan})
	}
	run.show = func(p *page, _ *cluster.Result) { p.rollout(run.cluster, rollout) }
	return cmd
}

// waveSize is a flag that holds a number of nodes, or max.
type waveSize int

func (w *waveSize) Set(text string) error {
	size, err := strconv.Atoi(strings.TrimSpace(text))
	if strings.EqualFold(strings.TrimSpace(text), "max") {
		size = cluster.AsManyAsFit
	} else if err != nil || size < 1 {
		return errors.New("it is a number of nodes from 1 up, or max")
	}
	*w = waveSize(size)
	return nil
}

func (*waveSize) String() string { return "" }

func (*waveSize) Type() string { return "size" }

// rollout adds a line for each wave, and every action only on demand.
func (p *page) rollout(c *cluster.Cluster, r *cluster.Rollout) {
	rows, waves := [][]string{{"WAVE", "MOVES", "TAKING", "THEN MAINTAINS"}}, 0
	for i, w := range r.Waves {
		length, nodes := 0, "nothing: it evens the load"
		for _, a := range w.Actions {
			length = max(length, a.End)
		}
		if len(w.Nodes) > 0 {
			waves, nodes = waves+1, p.names(w.Nodes)
		}
		rows = append(rows, []string{fmt.Sprint(i + 1), fmt.Sprint(len(w.Actions)), duration(length), nodes})
	}
	if waves > r.Bound {
		p.linef("%s; no roll has fewer than %d.", english.Count(waves, "wave"), r.Bound)
	} else {
		p.linef("%s, the fewest possible.", english.Count(waves, "wave"))
	}
	if p.all {
		p.actions(c, r.Actions)
	} else {
		p.linef("%s", planSummary(c, r.Actions, vmsByName(c)))
	}
	shown := p.shown(len(r.Waves), listedNodes)
	p.table(rows[:1+shown])
	p.more(len(r.Waves) - shown)
	p.loadsBeforeAndAfter(r.Result)
	p.remarks(r.Result)
}
