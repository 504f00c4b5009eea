package importer

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// sheet is a CSV file, or a sheet of a workbook.
type sheet struct {
	name  string
	isCSV bool
	rows  []row // those that are not empty
}

type row struct {
	number int // as an editor or a spreadsheet shows it
	cells  []cell
}

type cell struct {
	text string // as it is shown
	// stored is the number behind the text, which a workbook may show rounded or with a unit.
	stored string
}

func newCell(text string) cell { return cell{text: norm.NFC.String(strings.TrimSpace(text))} }

func (r row) at(column int) cell {
	if column < 0 || column >= len(r.cells) {
		return cell{}
	}
	return r.cells[column]
}

func (s *sheet) add(r row) {
	if slices.ContainsFunc(r.cells, func(c cell) bool { return c.text != "" }) {
		s.rows = append(s.rows, r)
	}
}

func (s *sheet) place(r row) string {
	if s.isCSV {
		return fmt.Sprintf("%s, line %d", s.name, r.number)
	}
	return fmt.Sprintf("%s, row %d", s.name, r.number)
}
