package journal

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/reseat-go/reseat/json"
	"github.com/reseat-go/reseat/plan"
)

// version changes with the meaning of a line, or of the fingerprint.
const version = 1

// headerStart is how every journal begins.
const headerStart = `{"reseatJournal": `

type header struct {
	Version int    `json:"reseatJournal"`
	Plan    string `json:"plan"`
	Actions int    `json:"actions"`
}

// headerOf fingerprints the actions, and the mapping that they start from.
func headerOf(p *plan.Plan) (header, error) {
	hash := sha256.New()
	for _, a := range p.Actions {
		text, err := json.MarshalAction(a)
		if err != nil {
			return header{}, err
		}
		hash.Write(text)
	}
	for n, online := range p.Origin.Nodes() {
		fmt.Fprintln(hash, int(n), online)
	}
	for vm, at := range p.Origin.VMs() {
		fmt.Fprintln(hash, int(vm), at.State, int(at.Host))
	}
	return header{version, fmt.Sprintf("sha256:%x", hash.Sum(nil)), len(p.Actions)}, nil
}

func (h header) line() []byte {
	return fmt.Appendf(nil, headerStart+`%d, "plan": %q, "actions": %d}`+"\n", h.Version, h.Plan, h.Actions)
}

type entry struct {
	Action int        `json:"action"`
	Stage  plan.Stage `json:"stage"`
}

func (e entry) line() []byte {
	return fmt.Appendf(nil, `{"action": %d, "stage": %q}`+"\n", e.Action, e.Stage)
}

// advance moves an action to the entry's stage, if it can get there from its own.
func (e entry) advance(stages []plan.Stage) error {
	if e.Action < 0 || e.Action >= len(stages) {
		return fmt.Errorf("the plan has no action %d", e.Action)
	}
	switch now := stages[e.Action]; {
	case e.Stage != plan.Started && e.Stage != plan.Finished && e.Stage != plan.Failed:
		return fmt.Errorf("there is no stage %.40q", e.Stage)
	case now == plan.Finished:
		return fmt.Errorf("action %d has finished already", e.Action)
	case now == plan.Started && e.Stage == plan.Started:
		return fmt.Errorf("action %d has started before, and %w", e.Action, plan.ErrOutcomeUnknown)
	case now != plan.Started && e.Stage != plan.Started:
		return fmt.Errorf("action %d has not started", e.Action)
	}
	stages[e.Action] = e.Stage
	return nil
}

// content is what a file says, and how to make it ready for more lines.
type content struct {
	stages  []plan.Stage // "" until an action starts
	keep    int          // how many of its bytes to keep
	missing []byte       // what to write after them
}

func parse(text []byte, p *plan.Plan) (content, error) {
	want, err := headerOf(p)
	if err != nil {
		return content{}, err
	}
	fresh := content{stages: make([]plan.Stage, want.Actions), missing: want.line()}

	first, entries, whole := bytes.Cut(bytes.TrimPrefix(text, []byte("\ufeff")), []byte("\n"))
	if !whole && bytes.HasPrefix([]byte(headerStart), first[:min(len(first), len(headerStart))]) {
		return fresh, nil // a kill came before the header was whole
	}
	var got header
	switch err := jsonv2.Unmarshal(first, &got); {
	case got.Version != 0 && got.Version != version:
		return content{}, fmt.Errorf("the journal has version %d, and this reseat reads version %d", got.Version, version)
	case err != nil || got.Version == 0 || got.Actions < 0:
		return content{}, errors.New("it is not a journal, and will not be overwritten")
	case got == want:
		c := content{stages: fresh.stages}
		torn, err := replay(entries, c.stages)
		if c.keep = len(text) - torn; text[c.keep-1] != '\n' {
			c.missing = []byte("\n")
		}
		return c, err
	case !isOver(entries, got.Actions):
		return content{}, errors.New("it is the journal of another plan, which did not run to its end: delete it if that plan is given up")
	}
	return fresh, nil
}

// replay applies the lines of entries, and returns the length of a last one that a kill cut short.
func replay(entries []byte, stages []plan.Stage) (torn int, err error) {
	number := 1
	for line := range bytes.Lines(entries) {
		number++
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		e := entry{Action: -1}
		if err = jsonv2.Unmarshal(line, &e); err == nil {
			err = e.advance(stages)
		} else if line[len(line)-1] != '\n' {
			return len(line), nil
		}
		if err != nil {
			return 0, fmt.Errorf("the journal is damaged at line %d: %w", number, err)
		}
	}
	return 0, nil
}

// isOver reports whether a journal has nothing that a later run could need:
// either no action started, or all of them finished.
func isOver(entries []byte, actions int) bool {
	if len(entries) == 0 {
		return true
	}
	if actions > len(entries) {
		return false
	}
	stages := make([]plan.Stage, actions)
	_, err := replay(entries, stages)
	return err == nil && !slices.ContainsFunc(stages, func(s plan.Stage) bool { return s != plan.Finished })
}
