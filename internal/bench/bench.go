// Package bench is the harness of reseat bench. It times the solver, and a peer
// beside it, and keeps a table of the results.
package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"time"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/internal/files"
	"github.com/reseat-go/reseat/internal/printable"
	"github.com/reseat-go/reseat/plan"
	"github.com/reseat-go/reseat/solver"
)

// ErrBadInstance ends a run in which some instance was at fault. Each fault has been printed.
var ErrBadInstance = errors.New("an instance was at fault")

// Solver is what a harness times: reseat, with its plugins and its options.
type Solver interface {
	ReadInstance(path string) (constraint.Instance, error)
	ReadPlan(path string) (*plan.Plan, error)
	WritePlan(w io.Writer, p *plan.Plan) error
	Solve(inst constraint.Instance) (*solver.Result, error)
	// Show is given what Solve returned, once the clock has stopped.
	Show(inst constraint.Instance, result *solver.Result, failure error) error
}

// Harness says what to time, and where the results go.
type Harness struct {
	Solver         Solver
	Peer           *Peer  // nil for none
	Dir            string // takes the table and the plans
	Stdout, Stderr io.Writer
}

// Run measures each instance in turn, and goes on past one that is at fault.
func (h Harness) Run(ctx context.Context, paths []string) (err error) {
	folder, err := openResults(h.Dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, folder.close()) }()

	var rows []row
	var fault error
	for _, path := range paths {
		r, err := h.measure(ctx, path, folder.freeNames(path))
		switch {
		case ctx.Err() != nil:
			return fmt.Errorf("interrupted after %d of %d instances", len(rows), len(paths))
		case err != nil:
			r.status, fault = "error", ErrBadInstance
			fmt.Fprintln(h.Stderr, "reseat:", printable.Text(err.Error()))
		}
		if err := folder.add(r); err != nil {
			return err
		}
		fmt.Fprintln(h.Stdout, printable.Line(r.String()))
		rows = append(rows, r)
	}
	if _, err := io.WriteString(h.Stdout, compareWithPeer(rows)); err != nil {
		return err
	}
	return fault
}

func (h Harness) measure(ctx context.Context, path string, outputs outputFiles) (row, error) {
	r := row{instance: path}
	runtime.GC() // so that no instance pays for the one before
	began := time.Now()
	inst, err := h.Solver.ReadInstance(path)
	if err != nil {
		return r, err
	}
	inst.Now = began
	r.reading = time.Since(began)
	result, failure := h.Solver.Solve(inst)
	r.solving = time.Since(began) - r.reading
	if err := r.fill(inst, result, failure); err != nil {
		return r, fmt.Errorf("%s: %w", path, err)
	}
	if err := ctx.Err(); err != nil {
		return r, err
	}

	if failure == nil {
		err := files.Write(outputs.plan, func(w io.Writer) error { return h.Solver.WritePlan(w, result.Plan) })
		if err != nil {
			return r, err
		}
		r.plan = outputs.plan
	}
	r.total = time.Since(began)
	if err := h.Solver.Show(inst, result, failure); err != nil {
		return r, err
	}
	if h.Peer == nil {
		return r, nil
	}
	runtime.GC() // or the collector would run beside the peer
	r.peer, err = h.Peer.run(ctx, path, outputs)
	if err == nil {
		h.judgePeer(&r.peer, inst, outputs.peerPlan)
	}
	return r, err
}
