package bench

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/solver"
)

// header is the first line of scheduler.csv. Scripts depend on its names.
const header = "instance,nodes,vms,constraints,status,cost,lower_bound,actions,length_s,read_ms,solve_ms,total_ms,plan," +
	"peer_status,peer_cost,peer_solve_ms,peer_total_ms\n"

// row is what became of one instance.
type row struct {
	instance, status, plan  string
	nodes, vms, constraints int
	cost, bound             constraint.Cost // nil where unknown
	actions, length         int
	reading, solving, total time.Duration
	peer                    peerResult
}

// fill returns the solve's error, unless that is an answer.
func (r *row) fill(inst constraint.Instance, result *solver.Result, failure error) error {
	r.nodes, r.vms, r.constraints = inst.Model.NodeCount(), inst.Model.VMCount(), len(inst.Constraints)
	if undecided, ok := errors.AsType[*solver.UndecidedError](failure); ok {
		r.status, r.bound = "undecided", undecided.Bound
		return nil
	}
	if errors.As(failure, new(*solver.InfeasibleError)) {
		r.status = "infeasible"
		return nil
	}
	if failure != nil {
		return failure
	}
	r.status, r.cost, r.bound = "feasible", result.Cost, result.Bound
	r.actions, r.length = len(result.Plan.Actions), result.Plan.Length()
	if result.Optimal() {
		r.status = "optimal"
	}
	return nil
}

func (r row) record() []string {
	count := func(n int, known bool) string {
		if !known {
			return ""
		}
		return strconv.Itoa(n)
	}
	ms := func(d time.Duration) string {
		if d == 0 {
			return ""
		}
		return strconv.FormatFloat(milliseconds(d), 'f', 3, 64)
	}
	levels := func(cost constraint.Cost) string { return strings.Trim(fmt.Sprint([]int64(cost)), "[]") }
	read, planned := r.reading > 0, r.cost != nil
	return []string{
		r.instance, count(r.nodes, read), count(r.vms, read), count(r.constraints, read),
		r.status, levels(r.cost), levels(r.bound), count(r.actions, planned), count(r.length, planned),
		ms(r.reading), ms(r.solving), ms(r.total), r.plan,
		r.peer.status, levels(r.peer.cost), ms(r.peer.solving), ms(r.peer.total),
	}
}

func (r row) String() string {
	text := r.instance + ": " + describeRun(r.status, r.cost, r.solving, r.total)
	if p := r.peer; p.status != "" {
		text += "; peer: " + describeRun(p.status, p.cost, p.solving, p.total)
	}
	if r.peer.reason != "" {
		text += " (" + r.peer.reason + ")"
	}
	return text
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

func describeRun(status string, cost constraint.Cost, solving, total time.Duration) string {
	if cost != nil {
		status += fmt.Sprint(", cost ", cost)
	}
	if solving > 0 {
		status += fmt.Sprintf(", solve %.2f ms", milliseconds(solving))
	}
	if total > 0 {
		status += fmt.Sprintf(", total %.2f ms", milliseconds(total))
	}
	return status
}

// compareWithPeer sums up the instances that both solvers planned.
func compareWithPeer(rows []row) string {
	var solving, total, cost geometricMean
	for _, r := range rows {
		if r.cost == nil || r.peer.status != peerValid && r.peer.status != peerDone {
			continue
		}
		solving.add(int64(r.peer.solving), int64(r.solving))
		total.add(int64(r.peer.total), int64(r.total))
		if len(r.peer.cost) == 1 { // a cost of several levels has no ratio
			cost.add(r.peer.cost[0], r.cost[0])
		}
	}
	return solving.line("solve time", len(rows)) + total.line("total time", len(rows)) + cost.line("cost", len(rows))
}

type geometricMean struct {
	logs  float64
	count int
}

// add counts a ratio, unless either side is zero.
func (g *geometricMean) add(theirs, ours int64) {
	if theirs > 0 && ours > 0 {
		g.logs += math.Log(float64(theirs) / float64(ours))
		g.count++
	}
}

func (g geometricMean) line(what string, instances int) string {
	if g.count == 0 {
		return ""
	}
	return fmt.Sprintf("the peer's %s is %.2f times reseat's (geometric mean of %d of %d instances)\n",
		what, math.Exp(g.logs/float64(g.count)), g.count, instances)
}
