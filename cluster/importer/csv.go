package importer

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strings"
)

const (
	// maxTitleLines is how far down a header is looked for.
	maxTitleLines = 100
	// maxHeaderBytes keeps that search from reading a whole file each time, for want of a closing quote.
	maxHeaderBytes = 64 << 10
)

// readCSV takes the separator with which a line is a header. The lines above
// that one are a title, and need not be CSV at all.
func readCSV(name string, text []byte) ([]sheet, error) {
	text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	s := sheet{name: name, isCSV: true}
	var nearest row // for the message, if there is no header
	rest := text
	for skipped := 0; skipped < maxTitleLines && len(rest) > 0; skipped++ {
		for _, separator := range ",;\t|" {
			fields, err := newCSVReader(rest[:min(len(rest), maxHeaderBytes)], separator).Read()
			first := row{skipped + 1, cellsOf(fields)}
			if err != nil || rest[0] == '\n' {
				continue
			}
			if isHeader(first) {
				err = s.readRecords(newCSVReader(rest, separator), skipped)
				return []sheet{s}, err
			}
			if rolesIn(first) > rolesIn(nearest) {
				nearest = first
			}
		}
		_, rest, _ = bytes.Cut(rest, []byte("\n"))
	}
	return nil, errNoHeader(nearest)
}

func newCSVReader(text []byte, separator rune) *csv.Reader {
	r := csv.NewReader(bytes.NewReader(text))
	r.Comma, r.FieldsPerRecord = separator, -1
	r.TrimLeadingSpace = separator != '\t' // which it would trim too
	return r
}

func (s *sheet) readRecords(r *csv.Reader, skipped int) error {
	for cells := 0; cells <= maxCells; {
		fields, err := r.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if fault, ok := errors.AsType[*csv.ParseError](err); ok {
			return fmt.Errorf("line %d: %w: put the cell in quotes, and double any quote in it", skipped+fault.StartLine, fault.Err)
		}
		line, _ := r.FieldPos(0)
		// A Markdown fence, or a comment.
		if remark := strings.HasPrefix(fields[0], "```") || strings.HasPrefix(fields[0], "#"); !remark || len(fields) > 1 {
			s.add(row{skipped + line, cellsOf(fields)})
		}
		cells += len(fields)
	}
	return errTooManyCells
}

var errTooManyCells = fmt.Errorf("it has more cells than the limit of %d", maxCells)

func cellsOf(fields []string) []cell {
	cells := make([]cell, len(fields))
	for i, field := range fields {
		cells[i] = newCell(field)
	}
	return cells
}
