package cli

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/reseat-go/reseat/constraint"
)

// benchHeader is the first line of scheduler.csv. Scripts depend on its names.
const benchHeader = "instance,nodes,vms,constraints,status,cost,lower_bound,actions,length_s,read_ms,solve_ms,total_ms,plan," +
	"peer_status,peer_cost,peer_solve_ms,peer_total_ms\n"

// benchRow is what became of one instance.
type benchRow struct {
	instance, status, plan  string
	nodes, vms, constraints int
	cost, bound             constraint.Cost // nil where unknown
	actions, length         int
	reading, solving, total time.Duration
	peer                    peerResult
}

func (r benchRow) record() []string {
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

func (r benchRow) String() string {
	text := r.instance + ": " + describeRun(r.status, r.cost, r.solving, r.total)
	if p := r.peer; p.status != "" {
		text += "; peer: " + describeRun(p.status, p.cost, p.solving, p.total)
	}
	if r.peer.reason != "" {
		text += " (" + r.peer.reason + ")"
	}
	return text
}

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
func compareWithPeer(rows []benchRow) string {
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

// benchResults is the output folder. Runs add to it, and replace nothing.
type benchResults struct {
	dir   string
	table *os.File
}

func openResults(dir string) (*benchResults, error) {
	dir = filepath.Clean(dir)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	table, err := os.OpenFile(filepath.Join(dir, "scheduler.csv"), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return nil, err
	}
	if err := prepareTable(table); err != nil {
		return nil, errors.Join(err, table.Close())
	}
	return &benchResults{dir, table}, nil
}

// prepareTable makes sure that the next row comes under its header, on a line of its own.
func prepareTable(table *os.File) error {
	text, err := io.ReadAll(table)
	switch {
	case err != nil:
	case len(text) == 0:
		_, err = table.WriteString(benchHeader)
	case !strings.HasPrefix(string(text), benchHeader):
		err = fmt.Errorf("%s does not start with the header that bench writes: move it, or give -o another folder", table.Name())
	case text[len(text)-1] != '\n':
		_, err = table.WriteString("\n")
	}
	return err
}

func (r *benchResults) add(row benchRow) error {
	return csv.NewWriter(r.table).WriteAll([][]string{row.record()})
}

func (r *benchResults) close() error { return r.table.Close() }

// benchFiles are the paths of what one instance leaves in the output folder.
type benchFiles struct{ plan, peerPlan, peerLog string }

// freeNames names files after the instance, with a number if any of them is taken.
func (r *benchResults) freeNames(instance string) benchFiles {
	name := strings.TrimSuffix(strings.TrimSuffix(filepath.Base(instance), ".gz"), ".json")
	for number, suffix := 2, ""; ; number, suffix = number+1, "-"+strconv.Itoa(number) {
		path := func(extension string) string { return plainPath(filepath.Join(r.dir, name+suffix+extension)) }
		f := benchFiles{path(".plan.json.gz"), path(".peer.json"), path(".peer.log")}
		if !exists(f.plan) && !exists(f.peerPlan) && !exists(f.peerLog) {
			return f
		}
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
