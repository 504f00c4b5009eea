package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/internal/files"
	"github.com/reseat-go/reseat/plan"
)

// standardStream is the path that stands for standard input or output.
const standardStream = "-"

func (a *app) readInstance(cmd *cobra.Command, path string) (constraint.Instance, error) {
	return readFile(cmd, path, a.codecs.ReadInstance)
}

func (a *app) readPlan(cmd *cobra.Command, path string) (*plan.Plan, error) {
	return readFile(cmd, path, a.codecs.ReadPlan)
}

// readFile decodes a file. Its errors name the file, and Ctrl-C ends a wait for input.
func readFile[T any](cmd *cobra.Command, path string, decode func(io.Reader) (T, error)) (T, error) {
	type outcome struct {
		value T
		err   error
	}
	done := make(chan outcome, 1)
	go func() {
		value, err := decodeFile(cmd.InOrStdin(), path, decode)
		done <- outcome{value, err}
	}()
	var o outcome
	select {
	case o = <-done:
	case <-cmd.Context().Done():
		o.err = errors.New("interrupted while reading")
	}
	if cause, ok := errors.AsType[*fs.PathError](o.err); ok && cause.Path == path {
		o.err = cause.Err
	}
	if o.err != nil {
		return o.value, fmt.Errorf("%s: %w", inputName(path), o.err)
	}
	return o.value, nil
}

func decodeFile[T any](stdin io.Reader, path string, decode func(io.Reader) (T, error)) (value T, err error) {
	if path == standardStream {
		return decode(stdin)
	}
	f, err := os.Open(path)
	if err != nil {
		return value, err
	}
	defer func() { _ = f.Close() }() // it was only read
	return decode(f)
}

func inputName(path string) string {
	if path == standardStream {
		return "standard input"
	}
	return path
}

// writeFile writes a file atomically.
func writeFile(cmd *cobra.Command, path string, write func(io.Writer) error) error {
	if path == standardStream {
		return write(cmd.OutOrStdout())
	}
	return files.Write(path, write)
}

// checkOutputs refuses, before any work is done, an output that cannot be
// written or that would replace an input or another output. It skips empty paths.
func checkOutputs(inputs []string, outputs ...string) error {
	for i, output := range outputs {
		if output == "" || output == standardStream {
			continue
		}
		for _, input := range inputs {
			if input != standardStream && replaces(output, input) {
				return fmt.Errorf("%s is an input: writing to it would lose it", output)
			}
		}
		for _, other := range outputs[:i] {
			if other != "" && replaces(output, other) {
				return fmt.Errorf("%s is given for two outputs", output)
			}
		}
		if err := files.CheckWritable(output); err != nil {
			return err
		}
	}
	return nil
}

// replaces reports whether both paths name one regular file, which need not exist yet.
func replaces(a, b string) bool {
	if info, err := os.Stat(a); err == nil {
		return info.Mode().IsRegular() && isFile(b, info)
	}
	dir, err := os.Stat(filepath.Dir(a))
	return err == nil && filepath.Base(a) == filepath.Base(b) && isFile(filepath.Dir(b), dir)
}

func isFile(path string, info fs.FileInfo) bool {
	other, err := os.Stat(path)
	return err == nil && os.SameFile(info, other)
}

// textOutput returns where text for people goes: standard output, unless one of
// the outputs is there already.
func textOutput(cmd *cobra.Command, outputs ...string) io.Writer {
	var stdout fs.FileInfo
	if f, ok := cmd.OutOrStdout().(*os.File); ok {
		stdout, _ = f.Stat() // nil is the same as no file
	}
	for _, output := range outputs {
		if output == standardStream || isFile(output, stdout) {
			return cmd.ErrOrStderr()
		}
	}
	return cmd.OutOrStdout()
}
