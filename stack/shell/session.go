package shell

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reseat-go/reseat/internal/printable"
	"github.com/reseat-go/reseat/stack"
)

var (
	errInterrupted = errors.New("interrupted; nothing changed")
	errUnshown     = errors.New("the change is saved and logged, but its output is lost")
)

// session runs commands on a cloud. It holds back their output and their log
// lines until commit has saved their effect, so that whenever the process is
// killed, nothing has been called a success that the state file lacks.
type session struct {
	Streams
	grammar grammar
	cloud   *stack.Cloud
	timeout time.Duration
	store   *store // nil if the state is in memory
	log     *os.File
	inUse   []string // the paths that an export must not replace

	held   []outcome
	failed bool // some command has failed
	done   bool // a command has asked to quit
}

// outcome is what became of a command.
type outcome struct {
	at      time.Time
	place   string // "file:line", if it comes from a script
	command string
	output  []byte
	err     error
}

// runLine runs a line, unless it has no command.
func (s *session) runLine(ctx context.Context, place, line string) {
	words, err := split(line)
	switch {
	case err != nil:
		s.hold(outcome{place: place, command: line, err: err})
	case len(words) > 0:
		s.run(ctx, place, strings.TrimFunc(line, isBlank), tokenize(words))
	}
}

func (s *session) run(ctx context.Context, place, typed string, tokens []token) {
	var out bytes.Buffer
	err := s.dispatch(ctx, withoutProgram(tokens), &out)
	s.hold(outcome{place: place, command: typed, output: out.Bytes(), err: err})
}

func (s *session) dispatch(ctx context.Context, tokens []token, out io.Writer) error {
	if len(tokens) == 0 {
		return errors.New(`the command is missing; "help" lists them`)
	}
	if topic, asked := helpTopic(tokens); asked {
		return s.grammar.help(out, topic)
	}
	c, a, err := s.grammar.parse(tokens)
	if err != nil {
		return err
	}
	return c.run(ctx, s, a, out)
}

func (s *session) hold(o outcome) {
	o.at = time.Now()
	s.held = append(s.held, o)
}

// commit saves the cloud, then logs and shows what was held back. A change that
// cannot be logged is taken back. After an error the session must end, since it
// may be ahead of its state file.
func (s *session) commit() error {
	if len(s.held) == 0 {
		return nil
	}
	defer func() { s.held = s.held[:0] }()
	var undo func() error
	var saveErr error
	if s.store != nil {
		undo, saveErr = s.store.save(s.cloud)
	}
	logErr := s.writeLog(saveErr)
	switch {
	case saveErr != nil:
		return saveErr
	case undo == nil && logErr != nil:
		return logErr
	case undo == nil:
		return s.show()
	case logErr != nil:
		if err := undo(); err != nil {
			return fmt.Errorf("%w; the change is saved, and cannot be taken back: %w", logErr, err)
		}
		return fmt.Errorf("%w; what could not be logged is taken back", logErr)
	}
	if err := s.show(); err != nil {
		return fmt.Errorf("%w: %w", errUnshown, err)
	}
	return nil
}

// writeLog appends the lines of what was held back: all of them, or none.
func (s *session) writeLog(saveErr error) error {
	var lines []byte
	for _, o := range s.held {
		lines = appendLogLine(lines, o, cmp.Or(o.err, saveErr))
	}
	written, err := s.log.Write(lines)
	if err == nil {
		return nil
	}
	if end, err := s.log.Seek(0, io.SeekCurrent); err == nil && written > 0 {
		_ = s.log.Truncate(end - int64(written)) // not every log is a regular file
	}
	return logError(err)
}

func logError(err error) error {
	return fmt.Errorf("cannot keep the log (--log names another file): %w", err)
}

func appendLogLine(log []byte, o outcome, err error) []byte {
	log = o.at.AppendFormat(log, time.RFC3339)
	command := printable.Line(strings.ReplaceAll(o.command, "\t", " "))
	if err != nil {
		return fmt.Appendf(log, "\tFAILURE\t%s\t%s\n", command, printable.Line(err.Error()))
	}
	return fmt.Appendf(log, "\tSUCCESS\t%s\n", command)
}

// show writes outputs and errors in their order, in few writes.
func (s *session) show() error {
	out := bufio.NewWriter(s.Out)
	for _, o := range s.held {
		if o.err == nil {
			_, _ = out.Write(o.output) // Flush reports the error
			continue
		}
		s.failed = true
		if err := out.Flush(); err != nil {
			return err
		}
		report(s.Err, cmp.Or(o.place, "error"), o.err)
	}
	return out.Flush()
}

// report prints an error, and the right form of a command that was nearly right.
func report(w io.Writer, place string, err error) {
	fmt.Fprintln(w, printable.Line(place+": "+err.Error()))
	if usage, ok := errors.AsType[usageError](err); ok {
		for _, c := range usage.meant {
			fmt.Fprintln(w, "  usage:", program, c.usage())
		}
	}
}

// owns reports whether the session itself reads or writes the file at path.
func (s *session) owns(path string) bool {
	return slices.ContainsFunc(s.inUse, func(own string) bool { return sameFile(own, path) })
}

// sameFile also compares names, for a file that does not exist yet.
func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA == nil && errB == nil {
		return infoA.Mode().IsRegular() && os.SameFile(infoA, infoB)
	}
	a, errA = filepath.Abs(a)
	b, errB = filepath.Abs(b)
	return errA == nil && errB == nil && a == b
}
