// Package solvertest tests an extension against brute force.
//
// A constraint is written twice: as a check, and as an injector. [Kit.Run] solves
// seeded tiny instances both with the solver and with [Kit.BruteForce], which
// knows only the check. It reports plans that the injector wrongly admits or excludes,
// wrong costs and explanations, and faults of the JSON codec, each as a shrunk
// instance that "reseat replay" reads.
//
// The instances depend only on the test's name. The flag -rapid.seed picks others,
// and -rapid.checks sets their number.
package solvertest

import (
	"errors"
	"flag"
	"fmt"
	"hash/crc32"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/internal/files"
	"github.com/reseat-go/reseat/json"
	"github.com/reseat-go/reseat/plugin"
)

// Kit is an extension under test.
type Kit struct {
	// Plugin has the codecs and the injectors of what Generate adds.
	Plugin plugin.Plugin
	// Generate adds the constraints, views or objective to test to an instance that
	// [Instance] drew. It may change anything else too.
	Generate func(t *rapid.T, inst *constraint.Instance)
	// Idle is the longest that a plan may need to pause, in seconds, with no action
	// under way: the widest gap that an injector gives to Problem.Order.
	Idle int
	// Untimed, which may be nil, picks the constraints whose check ignores when
	// actions happen. It spares the brute force most of its work on them.
	Untimed func(constraint.Constraint) bool
	// Transient tells that a constraint asks for an action, such as a move, and so
	// may not hold of a plan's result.
	Transient bool
	// Conservative tells that an injector excludes some valid plans on purpose. The kit then
	// lets the solver miss a plan or an optimum, and checks all else.
	Conservative bool
	// Instances is how many to try, 100 by default.
	Instances uint32
}

// Run fails the test if Examine finds a fault in any generated instance, and saves
// the smallest such instance under testdata/solvertest.
//
// The test must not be parallel, since rapid takes its settings from flags.
func (k Kit) Run(t testing.TB) {
	t.Helper()
	defer suggest("rapid.seed", "0", crc32.ChecksumIEEE([]byte(t.Name())))()
	defer suggest("rapid.checks", "100", k.Instances)()
	var smallest *Fault
	defer func() { // a failed Check does not return
		if t.Helper(); smallest != nil {
			k.save(t, smallest)
		}
	}()
	var tally tally
	rapid.Check(t, func(t *rapid.T) {
		inst := rapid.Custom(func(t *rapid.T) drawn {
			inst := Instance(t)
			k.Generate(t, &inst)
			return drawn{inst}
		}).Draw(t, "instance")
		if fault, found := errors.AsType[*Fault](k.examine(inst.Instance, &tally)); found {
			smallest = fault
			t.Fatal(fault)
		}
	})
	t.Logf("%d instances needed a plan, %d needed no action, %d had no plan, and %d were too large to search in full",
		tally.planned, tally.satisfied, tally.infeasible, tally.unfinished)
}

// tally tells whether a generator makes instances that are worth testing.
type tally struct{ planned, satisfied, infeasible, unfinished int }

func (t *tally) add(best Optimum) {
	switch {
	case !best.Exhaustive:
		t.unfinished++
	case best.Plan == nil:
		t.infeasible++
	case len(best.Plan.Actions) == 0:
		t.satisfied++
	default:
		t.planned++
	}
}

// drawn is an instance as rapid prints it.
type drawn struct{ constraint.Instance }

func (d drawn) GoString() string {
	var text strings.Builder
	for n, online := range d.Model.Nodes() {
		fmt.Fprintf(&text, "\n%s: online %t, VMs %d", d.Model.NodeName(n), online, d.Model.VMsOn(n))
	}
	for _, c := range d.Constraints {
		fmt.Fprint(&text, "\n", c.Describe(d.Model))
	}
	return text.String()
}

// suggest sets one of rapid's flags, unless the user has changed it from its default.
func suggest(name, unset string, number uint32) (restore func()) {
	value := flag.Lookup(name).Value
	if value.String() != unset || number == 0 {
		return func() {}
	}
	// The flags take any number.
	_ = value.Set(fmt.Sprint(number))
	return func() { _ = value.Set(unset) }
}

func (k Kit) save(t testing.TB, fault *Fault) {
	t.Helper()
	path := filepath.Join("testdata", "solvertest", url.QueryEscape(strings.ReplaceAll(t.Name(), "/", "-"))+".json")
	codecs, err := json.NewRegistry(k.Plugin.Codecs...)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o777)
	}
	if err == nil {
		err = files.Write(path, func(w io.Writer) error { return fault.Record.Write(w, codecs) })
	}
	if err != nil {
		t.Logf("the instance cannot be saved: %v", err)
		return
	}
	t.Logf("to repeat the solve: reseat replay %s", path)
}
