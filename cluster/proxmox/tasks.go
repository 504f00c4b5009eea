package proxmox

import (
	"context"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/reseat-go/reseat/cluster"
)

// task is a row of a node's list of tasks.
type task struct {
	UPID   string `json:"upid"`
	Type   string `json:"type"`
	Guest  text   `json:"id"`
	Status string `json:"status"`
}

// migrates is false of "hamigrate", which only hands a request to HA.
func (t task) migrates() bool { return t.Type == "qmigrate" || t.Type == "vzmigrate" }

// taskWatch follows a task and its log.
type taskWatch struct {
	api   *client
	path  string
	lines int // read so far

	ended    bool
	exit     string
	target   string
	progress cluster.Progress
	causes   []string
}

func (p *Platform) watch(node, upid string) *taskWatch {
	return &taskWatch{api: p.api, path: nodePath(node) + "/tasks/" + url.PathEscape(upid)}
}

const logPage = 500

// refresh reads the status before the log, so that the log of a task that has ended is whole.
func (w *taskWatch) refresh(ctx context.Context) error {
	var status struct {
		Status string `json:"status"`
		Exit   string `json:"exitstatus"`
	}
	if err := w.api.get(ctx, w.path+"/status", &status); err != nil {
		return err
	}
	for {
		var lines []struct {
			Text string `json:"t"`
		}
		if err := w.api.get(ctx, fmt.Sprintf("%s/log?start=%d&limit=%d", w.path, w.lines, logPage), &lines); err != nil {
			return err
		}
		for _, line := range lines {
			w.take(line.Text)
		}
		if len(lines) < logPage {
			w.ended, w.exit = status.Status == "stopped", status.Exit
			return nil
		}
	}
}

var (
	targetLine   = regexp.MustCompile(`(?:starting migration of|Requesting HA migration for) \w+ \d+ to node '?([^\s']+)`)
	progressLine = regexp.MustCompile(`(?:(\S+): )?transferred ([\d.]+ \w+) of ([\d.]+ \w+)`)
	causeLine    = regexp.MustCompile(`^(?:[\d-]+ [\d:]+ )?(?:ERROR: (.*)|(can't migrate .*|cannot migrate .*))`)
)

// maxCauses keeps a message short. The first errors of a log cause the others.
const maxCauses = 3

func (w *taskWatch) take(line string) {
	if w.lines == 0 && line == "no content" { // stands for an empty log
		return
	}
	w.lines++
	if m := targetLine.FindStringSubmatch(line); m != nil {
		w.target = m[1]
	}
	if m := progressLine.FindStringSubmatch(line); m != nil {
		done, _ := cluster.ParseBytes(m[2]) // 0 means that it is not known
		total, _ := cluster.ParseBytes(m[3])
		w.progress = cluster.Progress{Done: min(done, total), Total: total, Note: m[1]} // memory that changes is sent again
	}
	if m := causeLine.FindStringSubmatch(line); m != nil && len(w.causes) < maxCauses {
		w.causes = append(w.causes, m[1]+m[2])
	}
}

// failure returns why the task failed, or nil if it has not.
func (w *taskWatch) failure() error {
	if !w.ended || w.exit == "OK" || strings.HasPrefix(w.exit, "WARNINGS: ") {
		return nil
	}
	return fmt.Errorf("the task failed: %s", w.api.redact(strings.Join(append([]string{w.exit}, w.causes...), ": ")))
}

// readMoves returns the target of each guest that a node is sending away.
func (p *Platform) readMoves(ctx context.Context, node string) (map[int]string, error) {
	var tasks []task
	if err := p.api.get(ctx, nodePath(node)+"/tasks?source=active&limit=1000", &tasks); err != nil {
		return nil, err
	}
	moves := map[int]string{}
	for _, t := range tasks {
		if !t.migrates() {
			continue
		}
		target, err := p.targetOf(ctx, p.watch(node, t.UPID))
		if err != nil {
			return nil, err
		}
		if id, err := strconv.Atoi(string(t.Guest)); err == nil && target != "" {
			moves[id] = target
		}
	}
	return moves, nil
}

// targetOf returns where a migration leads, or "" if it has ended. Only its log tells, once its checks have passed.
func (p *Platform) targetOf(ctx context.Context, w *taskWatch) (string, error) {
	deadline := time.Now().Add(2 * p.patience) // a container may take three minutes to shut down
	for pause := p.newPause(); ; {
		if err := w.refresh(ctx); err != nil || w.ended {
			return "", err
		}
		switch {
		case w.target != "":
			return w.target, nil
		case time.Now().After(deadline):
			return "", fmt.Errorf("%s: a migration has begun, and does not say where it leads", w.path)
		}
		if err := pause(ctx); err != nil {
			return "", err
		}
	}
}

// newPause returns a function that waits a little longer each time.
func (p *Platform) newPause() func(context.Context) error {
	delay := p.interval / 100
	return func(ctx context.Context) error {
		delay = min(delay+delay/2, p.interval)
		select {
		case <-time.After(delay):
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
