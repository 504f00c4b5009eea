package cli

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

// peerCommand runs another solver.
type peerCommand struct {
	words   []string
	timeout time.Duration
}

type peerResult struct {
	status, reason string
	solving        time.Duration // 0 unless the peer told
	total          time.Duration
	cost           constraint.Cost
}

func parsePeer(text string, timeout time.Duration) (*peerCommand, error) {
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
	return &peerCommand{words, timeout}, nil
}

// run fails only if the peer could not be started, or its log kept.
func (p *peerCommand) run(ctx context.Context, instance string, outputs benchFiles) (result peerResult, err error) {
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
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = log, log, awayFromTerminal()
	cmd.Cancel = func() error { return killWithChildren(cmd.Process) }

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
func (b benchRun) judgePeer(result *peerResult, inst constraint.Instance, path string) {
	if result.status != peerDone || !exists(path) {
		return
	}
	p, err := b.readPlan(b.cmd, path)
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
