package shell

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"strconv"
	"time"

	"github.com/reseat-go/reseat/stack/internal/text"
)

// A script commits this often or, if saving its state takes long, seldom enough
// to spend most of its time on commands.
const (
	commitInterval = 50 * time.Millisecond
	workPerCommit  = 4
)

// runScript runs each line of r, and goes on after one that fails.
func (s *session) runScript(ctx context.Context, name string, r io.Reader) error {
	if !isRegular(r) {
		r = bufio.NewReaderSize(&dialogue{ctx, s, r}, pipeSize)
	}
	lines := text.NewLines(name, r)
	due := time.Now().Add(commitInterval)
	for !s.done && lines.Next() && lines.Err() == nil && ctx.Err() == nil {
		s.runLine(ctx, name+":"+strconv.Itoa(lines.Number()), lines.Text())
		if start := time.Now(); start.After(due) {
			if err := s.commit(); err != nil {
				return err
			}
			due = time.Now().Add(max(commitInterval, workPerCommit*time.Since(start)))
		}
	}
	err := s.commit()
	if err == nil && ctx.Err() != nil {
		err = errors.New("interrupted: the rest of the script did not run")
	}
	return cmp.Or(err, lines.Err())
}

func isRegular(r io.Reader) bool {
	f, ok := r.(*os.File)
	if !ok {
		return false
	}
	info, err := f.Stat()
	return err == nil && info.Mode().IsRegular()
}

// pipeSize is how much a pipe holds, and so the most that one read can give.
const pipeSize = 64 << 10

// dialogue reads from a program that may wait for an answer before it writes
// more: the session commits before each read.
type dialogue struct {
	ctx     context.Context
	session *session
	source  io.Reader
}

func (d *dialogue) Read(p []byte) (int, error) {
	if err := d.session.commit(); err != nil {
		return 0, err
	}
	type chunk struct {
		data []byte
		err  error
	}
	// A read cannot be cancelled, so it gets a goroutine and a buffer to leave behind.
	read := make(chan chunk, 1)
	go func(buffer []byte) {
		n, err := d.source.Read(buffer)
		read <- chunk{buffer[:n], err}
	}(make([]byte, len(p)))
	select {
	case c := <-read:
		return copy(p, c.data), c.err
	case <-d.ctx.Done():
		return 0, d.ctx.Err()
	}
}
