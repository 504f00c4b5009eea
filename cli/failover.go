package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/reseat-go/reseat/cluster"
)

func (a *app) failoverCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "failover CLUSTER",
		Short: "Tell whether any node, or any rack, can be lost",
		Long: `Failover tells, for each node: if it dies, can its VMs start on the other nodes
that are up, within capacities and hard rules, with no survivor moving? Each yes
comes with where every VM would restart, and each no with its proof. VMs that are
pinned or have local disks die with their node, and are listed apart.

With --fix it plans few moves after which every loss is survived.

Exit codes: 0 every loss is survived, or --fix has a plan; 1 bad input or usage;
3 some loss is not survived, or no plan exists; 4 undecided.`,
		Example: `  reseat failover cluster.yaml
  reseat failover cluster.yaml --by rack --json
  reseat failover cluster.yaml --fix --output plan.json`,
		Args: arguments("CLUSTER"),
	}
	var job cluster.FailoverJob
	var fix bool
	cmd.Flags().StringVar(&job.By, "by", "", "lose at once the nodes that have one value of `LABEL`")
	cmd.Flags().BoolVar(&fix, "fix", false, "plan the moves after which every loss is survived")
	run := a.jobCommand(cmd, func(ctx context.Context, c *cluster.Cluster, _ []string, o cluster.Options) (*cluster.Result, error) {
		return cluster.FixFailover(ctx, c, job, o)
	})
	plan := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if fix {
			return plan(cmd, args)
		}
		return run.analyzeFailover(args, job)
	}
	return cmd
}

func (r *jobRun) analyzeFailover(args []string, job cluster.FailoverJob) (err error) {
	r.cmd.Flags().Visit(func(flag *pflag.Flag) {
		if !slices.Contains([]string{"by", "fix", "json", "all", "timeout", "script", "include"}, flag.Name) {
			err = usageError(r.cmd, fmt.Errorf("--%s needs --fix", flag.Name))
		}
	})
	if err != nil {
		return err
	}
	if err := r.load(args); err != nil {
		return err
	}
	var report *cluster.FailoverReport
	_, err = r.plan(nil, func(ctx context.Context, c *cluster.Cluster, _ []string, o cluster.Options) (_ *cluster.Result, err error) {
		report, err = cluster.Failover(ctx, c, job, o)
		return nil, err
	})
	if err != nil {
		return err
	}
	if r.json {
		err = printJSON(r.cmd.OutOrStdout(), report)
	} else {
		err = newPage(r.all).failover(report, job).print(r.cmd.OutOrStdout())
	}
	switch {
	case err != nil:
		return err
	case slices.ContainsFunc(report.Domains, isFatal):
		return exitError{code: exitInvalid}
	case slices.ContainsFunc(report.Domains, isUndecided):
		return exitError{code: exitUndecided}
	}
	return nil
}

func isUndecided(d cluster.Domain) bool { return d.Survives == nil }

func isFatal(d cluster.Domain) bool { return d.Survives != nil && !*d.Survives }

// failover adds the losses that are not survived, and then where the VMs of the others would restart.
func (p *page) failover(r *cluster.FailoverReport, job cluster.FailoverJob) *page {
	unit := "node"
	if job.By != "" {
		unit = job.By
	}
	var fatal, undecided, pinned []string
	var survived []cluster.Domain
	for _, d := range r.Domains {
		switch {
		case isFatal(d):
			fatal = append(fatal, fmt.Sprintf("%s strands %s: %s", d.Name, p.names(d.Stranded), d.Why))
		case isUndecided(d):
			undecided = append(undecided, d.Name)
		default:
			survived = append(survived, d)
		}
		if len(d.Pinned) > 0 {
			pinned = append(pinned, d.Name+": "+p.names(d.Pinned))
		}
	}
	switch {
	case len(survived) == len(r.Domains):
		p.linef("Any one %s can be lost.", unit)
	case len(r.Domains) == 1 && len(fatal) == 1:
		p.linef("The only %s cannot be lost.", unit)
	case len(undecided) > 0:
		p.linef("Of %d losses of one %s, %d would be survived, %d would not, and the rest are undecided.", len(r.Domains), unit, len(survived), len(fatal))
	default:
		p.linef("Of %d losses of one %s, %d would be survived.", len(r.Domains), unit, len(survived))
	}
	p.list("Not survived", fatal)
	p.list("Undecided", undecided)
	p.restarts(survived)
	p.list("Lost with their node, since they are pinned or have local disks", pinned)
	p.list("Notes", r.Notes)
	if len(fatal) > 0 {
		p.paragraph()
		p.linef("--fix looks for the moves that would help.")
	}
	return p
}

func (p *page) restarts(survived []cluster.Domain) {
	if len(survived) == 0 {
		return
	}
	rows := [][]string{{"LOSS OF", "VMS", "RESTART ON"}}
	shown := p.shown(len(survived), listedNodes)
	for _, d := range survived[:shown] {
		guests := map[string][]string{}
		for _, vm := range slices.Sorted(maps.Keys(d.Restarts)) {
			guests[d.Restarts[vm]] = append(guests[d.Restarts[vm]], vm)
		}
		hosts := slices.Sorted(maps.Keys(guests))
		for i, host := range hosts {
			if hosts[i] += fmt.Sprintf(" (%d)", len(guests[host])); p.all {
				hosts[i] = fmt.Sprintf("%s (%s)", host, strings.Join(guests[host], ", "))
			}
		}
		rows = append(rows, []string{d.Name, fmt.Sprint(len(d.Restarts)), p.names(hosts)})
	}
	p.table(rows)
	p.more(len(survived) - shown)
}

// names lists the first few of some.
func (p *page) names(all []string) string {
	const few = 4
	shown := p.shown(len(all), few)
	if shown == len(all) {
		return strings.Join(all, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(all[:shown], ", "), len(all)-shown)
}
