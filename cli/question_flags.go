package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/reseat-go/reseat/cluster"
)

const (
	balanceID        = "balance"
	defaultTolerance = 0.05
)

// questionFlags add to an instance what everyday questions need, so that nobody
// has to edit its file. The plan of an instance is checked with the flags that it was
// solved with, and that of a cluster file says what they were.
type questionFlags struct {
	set *pflag.FlagSet

	scripts, includes []string
	drain             []string
	maxMoves, perNode int64
	objective         string
	resources         []string
	tolerance         float64
	stopOvers         bool
	maxEnd            int
	now               string
}

// addLimitFlags adds the flags that bind any plan, whatever its job.
func addLimitFlags(cmd *cobra.Command) *questionFlags {
	set := cmd.Flags()
	f := &questionFlags{set: set}
	set.StringArrayVar(&f.scripts, "script", nil, "add the constraints of the btrpsl script in `FILE` (repeatable)")
	set.StringArrayVar(&f.includes, "include", nil, "let scripts import from `DIR` (repeatable)")
	set.Int64Var(&f.maxMoves, "max-moves", 0, "allow at most `N` moves in all")
	set.Int64Var(&f.perNode, "per-node", 0, "allow at most `N` migrations at once to or from a node")
	set.BoolVar(&f.stopOvers, "stop-overs", false, "let a VM wait on a spare node, to break a cycle of full nodes")
	set.IntVar(&f.maxEnd, "max-end", 0, "end every action within `SECONDS`")
	set.StringVar(&f.now, "now", "", "the `TIME` at which the plan starts, as 22:30:00 or in RFC 3339 (default the present)")
	// These fail only for a flag that does not exist.
	_ = cmd.MarkFlagFilename("script", "btrp")
	_ = cmd.MarkFlagDirname("include")
	return f
}

func addQuestionFlags(cmd *cobra.Command) *questionFlags {
	f, set := addLimitFlags(cmd), cmd.Flags()
	set.StringSliceVar(&f.drain, "drain", nil, "empty `NODE`, given by name or id, and shut it down (repeatable)")
	set.StringVar(&f.objective, "objective", "", "replace the objective by `ID`, such as balance or minimizeOnlineNodes")
	set.StringSliceVar(&f.resources, "resources", nil, "the `NAMES` of the resources to balance (default all)")
	set.Float64Var(&f.tolerance, "tolerance", defaultTolerance, "the `SHARE` of its capacity by which a balanced node may differ from the mean")

	objectives := []string{"minimizeMTTR", "minimizeMigrations", "minimizeMTTRMigrationScheduling", "minimizeOnlineNodes", balanceID}
	// This fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc("objective", cobra.FixedCompletions(objectives, cobra.ShellCompDirectiveNoFileComp))
	return f
}

func (f *questionFlags) check() error {
	switch {
	case f.maxMoves < 0:
		return errors.New("--max-moves cannot be negative")
	case f.set.Changed("per-node") && f.perNode < 1:
		return errors.New("--per-node must be at least 1; --max-moves 0 forbids every move")
	case f.set.Changed("max-end") && f.maxEnd < 1:
		return errors.New("--max-end must be at least 1 second")
	case !(f.tolerance >= 0 && f.tolerance <= 1):
		return errors.New("--tolerance is a share from 0 to 1, such as 0.05 for 5%")
	case len(f.includes) > 0 && len(f.scripts) == 0:
		return errors.New("--include needs --script")
	}
	return nil
}

// setLimits replaces those of the limits that flags give.
func (f *questionFlags) setLimits(limits *cluster.Limits) (err error) {
	if f.set.Changed("max-moves") {
		limits.MaxMoves = &f.maxMoves
	}
	limits.PerNode, limits.MaxEnd = cmp.Or(f.perNode, limits.PerNode), cmp.Or(f.maxEnd, limits.MaxEnd)
	if f.set.Changed("stop-overs") {
		limits.StopOvers = f.stopOvers
	}
	if len(f.scripts) == 0 {
		return nil
	}
	// A plan is checked against the same scripts later, perhaps from another directory.
	if limits.Scripts, err = absolute(f.scripts); err == nil {
		limits.Includes, err = absolute(f.includes)
	}
	return err
}

func absolute(paths []string) (_ []string, err error) {
	paths = slices.Clone(paths)
	for i := 0; i < len(paths) && err == nil; i++ {
		paths[i], err = filepath.Abs(paths[i])
	}
	return paths, err
}

// parseNow reads an instant, or a time of the present day.
func parseNow(text string, present time.Time) (time.Time, error) {
	if text == "" {
		return present, nil
	}
	if instant, err := time.Parse(time.RFC3339, text); err == nil {
		return instant, nil
	}
	for _, layout := range []string{time.TimeOnly, "15:04"} {
		if clock, err := time.Parse(layout, text); err == nil {
			year, month, day := present.Date()
			return time.Date(year, month, day, clock.Hour(), clock.Minute(), clock.Second(), 0, present.Location()), nil
		}
	}
	return time.Time{}, fmt.Errorf("--now: %q is neither like 22:30:00 nor like 2027-01-31T22:30:00+01:00", text)
}

func (f *questionFlags) tunesBalance() bool {
	return f.set.Changed("resources") || f.set.Changed("tolerance")
}

func (f *questionFlags) changesObjective() bool {
	return f.set.Changed("objective") || f.tunesBalance()
}
