package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-shellwords"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/internal/process"
)

// What a peer's command has in place of paths.
const (
	instanceMark = "{}"
	planMark     = "{plan}"
)

// How a peer's run ended. The first two count in comparisons.
const (
	peerValid   = "valid"
	peerDone    = "done" // with no plan to judge
	peerInvalid = "invalid"
	peerFailed  = "failed"
	peerTimeout = "timeout"
)

// Peer runs another solver.
type Peer struct {
	words   []string
	timeout time.Duration
}

type peerResult struct {
	status, reason string
	solving        time.Duration // 0 unless the peer told
	total          time.Duration
	cost           constraint.Cost
}

// ParsePeer reads a command line, in which {} stands for the instance and {plan}
// for where to write a plan. A timeout of 0 is none.
func ParsePeer(text string, timeout time.Duration) (*Peer, error) {
	var parser shellwords.Parser // which expands nothing
	words, err := parser.Parse(text)
	switch {
	case err != nil:
		return nil, errors.New("a quote is left open, or a parenthesis is not quoted")
	case parser.Position >= 0:
		return nil, errors.New("no shell runs the command: quote any of ; & | < >, or put them in a script")
	case len(words) == 0 || !slices.ContainsFunc(words[1:], func(word string) bool { return strings.Contains(word, instanceMark) }):
		return nil, errors.New("give a command with {} for the instance, as in 'solver --input {}'")
	}
	if _, err := exec.LookPath(words[0]); err != nil {
		return nil, err
	}
	return &Peer{words, timeout}, nil
}

// run fails only if the peer could not be started, or its log kept.
func (p *Peer) run(ctx context.Context, instance string, outputs outputFiles) (result peerResult, err error) {
	log, err := os.OpenFile(outputs.peerLog, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, log.Close()) }()
	if p.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, p.timeout)
		defer cancel()
	}
	cmd := exec.CommandContext(ctx, p.words[0])
	paths := strings.NewReplacer(instanceMark, instance, planMark, outputs.peerPlan)
	for _, word := range p.words[1:] {
		cmd.Args = append(cmd.Args, paths.Replace(word))
	}
	cmd.Stdout, cmd.Stderr = log, log
	process.Detach(cmd)
	// What a wrapper script left running would slow every later solve.
	cmd.Cancel = func() error { return process.Kill(cmd.Process) }

	began := time.Now()
	if err := cmd.Start(); err != nil {
		return result, err
	}
	failure := cmd.Wait()
	result = peerResult{status: peerDone, total: time.Since(began)}
	if failure != nil && ctx.Err() != nil {
		result.status = peerTimeout
	} else if failure != nil {
		result.status, result.reason = peerFailed, fmt.Sprintf("%v; see %s", failure, outputs.peerLog)
	}
	result.solving, err = toldSolveTime(log)
	return result, err
}

var solveTimePattern = regexp.MustCompile(`\bsolve_ms"?\s*[=:]\s*(\d+(?:\.\d+)?)(?:[\s,;}]|$)`)

// toldSolveTime returns the last time that the end of a log gives, or 0.
func toldSolveTime(log *os.File) (time.Duration, error) {
	const tailSize = 1 << 20
	info, err := log.Stat()
	if err != nil {
		return 0, err
	}
	tail, err := io.ReadAll(io.NewSectionReader(log, max(0, info.Size()-tailSize), tailSize))
	var told time.Duration
	if matches := solveTimePattern.FindAllSubmatch(tail, -1); len(matches) > 0 {
		told, _ = time.ParseDuration(string(matches[len(matches)-1][1]) + "ms") // centuries are no time
	}
	return told, err
}

// judgePeer holds the plan that a peer wrote, if any, to the rules that reseat's must meet.
func (h Harness) judgePeer(result *peerResult, inst constraint.Instance, path string) {
	if result.status != peerDone || !exists(path) {
		return
	}
	p, err := h.Solver.ReadPlan(path)
	var verdict *constraint.Verdict
	if err == nil {
		verdict, err = constraint.Judge(inst, p)
	}
	if err != nil {
		result.status, result.reason = peerInvalid, err.Error()
		return
	}
	result.status, result.cost = peerValid, verdict.Cost
}
