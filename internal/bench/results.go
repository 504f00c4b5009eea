package bench

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// results is the output folder. Runs add to it, and replace nothing.
type results struct {
	dir   string
	table *os.File
}

func openResults(dir string) (*results, error) {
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
	return &results{dir, table}, nil
}

// prepareTable makes sure that the next row comes under its header, on a line of its own.
func prepareTable(table *os.File) error {
	text, err := io.ReadAll(table)
	switch {
	case err != nil:
	case len(text) == 0:
		_, err = table.WriteString(header)
	case !strings.HasPrefix(string(text), header):
		err = fmt.Errorf("%s does not start with the header that bench writes: move it, or give -o another folder", table.Name())
	case text[len(text)-1] != '\n':
		_, err = table.WriteString("\n")
	}
	return err
}

func (r *results) add(measured row) error {
	return csv.NewWriter(r.table).WriteAll([][]string{measured.record()})
}

func (r *results) close() error { return r.table.Close() }

// outputFiles are the paths of what one instance leaves in the output folder.
type outputFiles struct{ plan, peerPlan, peerLog string }

// freeNames names files after the instance, with a number if any of them is taken.
func (r *results) freeNames(instance string) outputFiles {
	name := strings.TrimSuffix(strings.TrimSuffix(filepath.Base(instance), ".gz"), ".json")
	for number, suffix := 2, ""; ; number, suffix = number+1, "-"+strconv.Itoa(number) {
		path := func(extension string) string { return plainPath(filepath.Join(r.dir, name+suffix+extension)) }
		f := outputFiles{path(".plan.json.gz"), path(".peer.json"), path(".peer.log")}
		if !exists(f.plan) && !exists(f.peerPlan) && !exists(f.peerLog) {
			return f
		}
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
