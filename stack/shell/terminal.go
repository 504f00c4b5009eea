package shell

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"
)

// isTerminal returns the descriptor of a stream that is a terminal.
func isTerminal(r io.Reader) (fd int, ok bool) {
	f, ok := r.(*os.File)
	if !ok {
		return 0, false
	}
	return int(f.Fd()), term.IsTerminal(int(f.Fd()))
}

// interact runs the commands typed at a terminal, until quit or Ctrl-D.
func (s *session) interact(ctx context.Context, fd int) error {
	// Prompts go where errors do, so the output of commands can be redirected.
	editor := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{&keyboard{source: s.In}, s.Err}, program+"> ")
	editor.AutoCompleteCallback = func(line string, at int, key rune) (string, int, bool) {
		if key != '\t' {
			return "", 0, false
		}
		head, choices := s.completeLine(line[:at])
		if len(choices) > 0 {
			fmt.Fprintln(editor, strings.Join(choices, "  "))
		}
		return head + line[at:], len(head), true
	}

	fmt.Fprintln(s.Err, `Type "help" for the commands, Tab to complete one, and "quit" to leave.`)
	if s.store == nil {
		fmt.Fprintln(s.Err, "This cloud is in memory. To keep one, start with --state FILE.")
	}
	for !s.done {
		line, err := readLine(editor, fd)
		if errors.Is(err, io.EOF) {
			fmt.Fprintln(s.Err)
			return nil
		} else if err != nil {
			return err
		}
		// Ctrl-C stops the command, and not the shell.
		commandCtx, stop := signal.NotifyContext(ctx, os.Interrupt)
		s.runLine(commandCtx, "", line)
		err = s.commit()
		if stop(); err != nil {
			return err
		}
	}
	return nil
}

// readLine keeps the terminal raw only while a line is being edited.
func readLine(editor *term.Terminal, fd int) (string, error) {
	if width, height, err := term.GetSize(fd); err == nil && width > 0 {
		if err := editor.SetSize(width, height); err != nil {
			return "", err
		}
	}
	cooked, err := term.MakeRaw(fd)
	if err != nil {
		return "", err
	}
	line, err := editor.ReadLine()
	return line, errors.Join(err, term.Restore(fd, cooked))
}

// keyboard makes Ctrl-C clear the line. The editor would take it for the end of
// the input, and a cloud that is only in memory would be lost to a reflex.
type keyboard struct {
	source  io.Reader
	pending []byte
}

func (k *keyboard) Read(p []byte) (int, error) {
	const ctrlC, toEndThenErase = "\x03", "\x05\x15"
	if len(k.pending) == 0 {
		n, err := k.source.Read(p)
		if n == 0 {
			return 0, err
		}
		k.pending = bytes.ReplaceAll(p[:n], []byte(ctrlC), []byte(toEndThenErase))
	}
	n := copy(p, k.pending)
	k.pending = k.pending[n:]
	return n, nil
}

// completeLine extends the last word of head as far as it is certain. If that
// adds nothing, it returns the choices to show.
func (s *session) completeLine(head string) (completed string, choices []string) {
	const mostShown = 60
	start := strings.LastIndexAny(head, " \t") + 1
	words, err := split(head[:start])
	if err != nil {
		return head, nil
	}
	typed := head[start:]
	choices, isFile := s.grammar.complete(s.cloud, withoutProgram(tokenize(words)), typed)
	if isFile {
		choices = filesStartingWith(typed)
	}
	if len(choices) == 0 {
		return head, nil
	}
	common := choices[0]
	for _, choice := range choices[1:] {
		for !strings.HasPrefix(choice, common) {
			_, width := utf8.DecodeLastRuneInString(common)
			common = common[:len(common)-width]
		}
	}
	switch {
	case len(choices) == 1 && !strings.HasSuffix(common, string(os.PathSeparator)):
		return head[:start] + join(choices) + " ", nil
	case len(common) > len(typed) && !strings.Contains(common, " "):
		return head[:start] + common, nil
	case len(choices) > mostShown:
		choices = append(choices[:mostShown], fmt.Sprintf("and %d more", len(choices)-mostShown))
	}
	return head, choices
}
