package replay

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/json"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver"
)

const (
	formatKey = "record"
	// format changes when an older reader would misread a record.
	format = 1
	// engine changes when a step of the solver comes to mean something else. The first had no mark.
	engine = 3
)

// ErrNotRecorded is the error of Read for an instance that is not a record.
var ErrNotRecorded = errors.New("this is an instance, where a record belongs: reseat solve --record writes one")

// Read reads a record. The registry must know the types of the plugins that it holds.
func Read(text io.Reader, codecs *json.Registry) (*Record, error) {
	var (
		f        file
		recorded bool
	)
	inst, err := codecs.ReadInstanceWith(text, func(fields *json.Fields) {
		recorded = fields.Optional(formatKey, true)
		if recorded {
			f.fields(fields)
		}
	})
	if err != nil {
		return nil, err
	}
	if !recorded {
		return nil, ErrNotRecorded
	}
	if f.lastVM >= 0 {
		inst.Model.Reserve(model.VM(f.lastVM))
	}
	if len(f.Instance.Durations) > 0 {
		if err := f.Instance.Durations.Validate(inst.Model); err != nil {
			return nil, err
		}
	}
	f.Instance.Model, f.Instance.Constraints, f.Instance.Objective = inst.Model, inst.Constraints, inst.Objective
	f.Instance.UnderWay = inst.UnderWay
	return &f.Record, nil
}

// Write writes the record as an instance in JSON, with further keys ahead of its own.
func (r *Record) Write(out io.Writer, codecs *json.Registry) error {
	f := file{Record: *r}
	if m := r.Instance.Model; m != nil {
		f.lastVM = int(m.NextVM() - 1)
	}
	f.Instance.Constraints = slices.Clone(f.Instance.Constraints)
	for i, c := range f.Instance.Constraints {
		f.Instance.Constraints[i] = zoneless(c, r.Instance.Now)
	}
	return codecs.WriteInstanceWith(out, f.Instance, f.fields)
}

// zoneless makes a deadline an offset if the clocks change before it, since a file
// has the offset of now, but not the rules of its time zone.
func zoneless(c constraint.Constraint, now time.Time) constraint.Constraint {
	switch rule := c.(type) {
	case constraint.SoftRule:
		return constraint.Soft(rule.Weight, zoneless(rule.Constraint, now))
	case constraint.KeepRule:
		return constraint.Keep(zoneless(rule.Constraint, now))
	case constraint.DeadlineRule:
		// Both give 0 for a faulty timestamp, which then stays as it is.
		seconds, _ := rule.Seconds(now)
		if fixed, _ := rule.Seconds(now.In(time.FixedZone(now.Zone()))); fixed != seconds {
			return constraint.Deadline(rule.VM, fmt.Sprintf("+%02d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60))
		}
	}
	return c
}

// file is a record as it is read or written.
type file struct {
	Record
	// lastVM is the highest id that the model ever had, after which copies get theirs.
	lastVM int
}

func (r *file) fields(f *json.Fields) {
	version := format
	f.Int(formatKey, &version)
	if version != format {
		f.Failf(formatKey, "this record has format %d, and this reseat reads format %d", version, format)
	}
	f.Text("reseat", &r.Version)
	madeBy := 1
	if f.Optional("engine", !r.OtherEngine) {
		madeBy = engine
		f.Int("engine", &madeBy)
	}
	r.OtherEngine = madeBy != engine
	f.Bool("optimize", &r.Optimize)
	// As text, since many tools round a number of 64 bits.
	text(f, "seed", &r.Seed, strconv.FormatUint(r.Seed, 10), "a whole number from 0", func(s string) (uint64, error) {
		return strconv.ParseUint(s, 10, 64)
	})
	bounded(f, "steps", &r.Steps, Unfinished, math.MaxInt)
	if f.Optional("cutEarly", r.CutEarly) {
		f.Bool("cutEarly", &r.CutEarly)
	}
	if f.Optional("workers", r.Pace.Workers > 0) {
		bounded(f, "workers", &r.Pace.Workers, 1, solver.MaxWorkers)
		f.Value("stages", &r.Pace.Stages)
		if !slices.IsSorted(r.Pace.Stages) {
			f.Failf("stages", "the steps are not in order")
		}
	}
	if f.Optional("hint", len(r.Hint) > 0) {
		f.Value("hint", &r.Hint)
	}

	inst := &r.Instance
	text(f, "now", &inst.Now, inst.Now.Format(time.RFC3339Nano), "a time like 2027-01-31T22:30:00+01:00", func(s string) (time.Time, error) {
		// UTC keeps Parse from taking the reader's own zone, with its changes of offset.
		return time.ParseInLocation(time.RFC3339, s, time.UTC)
	})
	bounded(f, "maxEnd", &inst.MaxEnd, 0, math.MaxInt)
	f.Bool("stopOvers", &inst.StopOvers)
	bounded(f, "lastVM", &r.lastVM, -1, math.MaxInt32)
	durations(f, &inst.Durations)
}

// text handles a value that is written as a string.
func text[T any](f *json.Fields, key string, value *T, written, expected string, parse func(string) (T, error)) {
	f.Text(key, &written)
	if !f.Reading() {
		return
	}
	var err error
	if *value, err = parse(written); err != nil {
		f.Failf(key, "expected %s, found %.60q", expected, written)
	}
}

func bounded(f *json.Fields, key string, n *int, least, most int) {
	f.Int(key, n)
	if *n < least || *n > most {
		f.Failf(key, "%d is not between %d and %d", *n, least, most)
	}
}

func durations(f *json.Fields, rules *plan.Durations) {
	type entry struct {
		kind plan.Kind
		plan.DurationRule
	}
	var entries []entry
	for _, kind := range slices.Sorted(maps.Keys(*rules)) {
		entries = append(entries, entry{kind, (*rules)[kind]})
	}
	json.Objects(f, "durations", &entries, func(f *json.Fields, e *entry) {
		text(f, "action", &e.kind, e.kind.String(), "the id of an action", parseKind)
		f.Text("attribute", &e.Attribute)
		f.Text("rc", &e.Resource)
		f.Float("slope", &e.Slope)
		f.Float("base", &e.Base)
	})
	if f.Reading() && len(entries) > 0 {
		*rules = plan.Durations{}
		for _, e := range entries {
			(*rules)[e.kind] = e.DurationRule
		}
	}
}

func parseKind(id string) (plan.Kind, error) {
	for kind := range plan.Allocate + 1 {
		if kind.String() == id {
			return kind, nil
		}
	}
	return 0, errors.ErrUnsupported
}
