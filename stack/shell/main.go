// Package shell is the aggiestack command: its language, its interactive shell,
// its scripts, its log and its state file.
package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/reseat-go/reseat/internal/files"
	"github.com/reseat-go/reseat/internal/version"
	"github.com/reseat-go/reseat/stack"
)

const (
	defaultState   = "aggiestack.json"
	defaultLog     = "aggiestack-log.txt"
	defaultTimeout = "10s"
)

// Streams are the standard streams of the command.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// errFailed ends a run whose failures have already been shown.
var errFailed = errors.New("a command failed")

// Main runs aggiestack with the arguments that follow its name, and returns its
// exit status: 0, or 1 if anything failed.
func Main(ctx context.Context, args []string, streams Streams) int {
	root := newRoot(streams)
	root.SetArgs(append([]string{}, args...)) // nil would stand for os.Args
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	if !errors.Is(err, errFailed) {
		report(streams.Err, "error", err)
	}
	return 1
}

// invocation is the arguments of the process, less its own options.
type invocation struct {
	Streams
	grammar grammar
	options arguments
	words   []string
	tokens  []token
}

func programOptions() []parameter {
	return []parameter{
		{option: "--state", value: fileValue}, {option: "--log", value: fileValue},
		{option: "--timeout", value: "TIME"}, {option: "--version"},
	}
}

// newInvocation takes the program's options from wherever they stand.
func newInvocation(args []string, streams Streams) (invocation, error) {
	in := invocation{Streams: streams, grammar: newGrammar(), options: arguments{}, words: args}
	for tokens := tokenize(args); len(tokens) > 0; {
		p, err := in.options.parameterFor(programOptions(), tokens[0])
		if err != nil {
			in.tokens, tokens = append(in.tokens, tokens[0]), tokens[1:]
		} else if tokens, err = in.options.take(p, tokens); err != nil {
			return in, err
		}
	}
	return in, nil
}

func (in invocation) logPath() string { return cmp.Or(in.options["--log"], defaultLog) }

func (in invocation) run(ctx context.Context) error {
	topic, wantsHelp := helpTopic(in.tokens)
	switch {
	case in.options.has("--version"):
		_, err := fmt.Fprintln(in.Out, program, "version", version.String())
		return err
	case wantsHelp:
		if len(topic) == 0 {
			fmt.Fprint(in.Out, introduction)
		}
		return in.grammar.help(in.Out, topic)
	}
	if fd, ok := isTerminal(in.In); ok && len(in.tokens) == 0 {
		return in.inSession(ctx, in.options["--state"], true, func(s *session) error {
			err := s.interact(ctx, fd)
			s.failed = false // its user has seen each failure
			return err
		})
	}

	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal kills
	switch {
	case len(in.tokens) == 0 || slices.Equal(in.tokens, []token{{text: "-"}}):
		return in.runScript(ctx, "stdin", in.In)
	case len(in.tokens) == 1 && !in.tokens[0].isOption && len(in.grammar.under(in.tokens)) == 0:
		return in.runScriptFile(ctx, in.tokens[0].text)
	}
	c := in.grammar.find(withoutProgram(in.tokens))
	changes := c != nil && c.changes
	if changes { // to die of a closed pipe would say that nothing changed
		brokenPipe := make(chan os.Signal, 1)
		signal.Notify(brokenPipe, syscall.SIGPIPE)
		defer signal.Stop(brokenPipe)
	}
	return in.inSession(ctx, cmp.Or(in.options["--state"], defaultState), changes, func(s *session) error {
		s.run(ctx, "", join(in.words), in.tokens)
		err := s.commit()
		if errors.Is(err, errUnshown) { // to fail would say that nothing changed
			report(in.Err, "warning", err)
			return nil
		}
		return err
	})
}

func (in invocation) runScriptFile(ctx context.Context, path string) error {
	if sameFile(path, in.logPath()) {
		return fmt.Errorf("%s cannot be both the script and the log", path)
	}
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return usageError{fmt.Errorf("%q is neither a script nor a command", path), in.grammar.nearest([]string{path})}
	} else if err != nil {
		return err
	}
	return errors.Join(in.runScript(ctx, path, f), f.Close())
}

func (in invocation) runScript(ctx context.Context, name string, r io.Reader) error {
	return in.inSession(ctx, in.options["--state"], true, func(s *session) error {
		s.inUse = append(s.inUse, name)
		return s.runScript(ctx, name, r)
	})
}

// inSession calls work with a session on the state at path, or in memory if that is empty.
func (in invocation) inSession(ctx context.Context, path string, writes bool, work func(*session) error) (err error) {
	logPath, limit := in.logPath(), cmp.Or(in.options["--timeout"], defaultTimeout)
	s := &session{Streams: in.Streams, grammar: in.grammar, inUse: []string{logPath, cmp.Or(path, defaultState)}}
	if s.timeout, err = time.ParseDuration(limit); err != nil || s.timeout <= 0 {
		return fmt.Errorf("--timeout is %q, but must be a time such as 500ms, 30s or 2m", limit)
	}
	if path != "" && sameFile(path, logPath) {
		return fmt.Errorf("%s cannot be both the state file and the log", path)
	}
	if s.log, err = files.OpenLog(logPath); err != nil {
		return logError(err)
	}
	defer func() { err = cmp.Or(err, s.log.Close()) }()

	switch {
	case path == "":
		s.cloud = stack.New()
	case writes:
		s.store, s.cloud, err = openStore(ctx, path)
	default:
		s.cloud, err = load(path)
	}
	if err != nil {
		s.hold(outcome{command: join(in.words), err: err})
		return cmp.Or(s.commit(), errFailed)
	}
	if s.store != nil {
		defer func() { err = cmp.Or(err, s.store.lock.Close()) }()
	}
	if err = work(s); err == nil && s.failed {
		return errFailed
	}
	return err
}
