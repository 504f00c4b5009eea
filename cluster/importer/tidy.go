package importer

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// tidy drops what is no node and no VM from a table, and refuses one whose numbers would be misread.
func (b *builder) tidy(t *table) error {
	if err := cmp.Or(t.checkWidths(), t.checkSecondHeader()); err != nil {
		return err
	}
	b.dropTotals(t)
	if err := cmp.Or(t.checkSockets(), t.checkCores()); err != nil {
		return err
	}
	return b.tidyLabels(t)
}

// checkSecondHeader finds a header such as "Memory" above "Used" and "Total", which names only the first of its columns.
func (t *table) checkSecondHeader() error {
	if len(t.body) == 0 {
		return nil
	}
	first := t.body[0]
	if sizes := first.at(t.cpu).text + first.at(t.memory).text; first.at(t.name).text == "" && sizes != "" && !hasDigit(sizes) {
		return fmt.Errorf(`%s: the header goes on in this row: give each column its whole name in one, as in "Total memory (GB)"`, t.place(first))
	}
	return nil
}

// checkWidths finds a separator that was meant as text, such as a decimal comma: it shifts every later cell.
func (t *table) checkWidths() error {
	width := len(t.header.cells)
	fitsHeader := slices.ContainsFunc(t.body, func(r row) bool { return len(r.cells) == width })
	for _, r := range t.body {
		if !t.isCSV || len(r.cells) <= width {
			continue
		}
		if fitsHeader || slices.ContainsFunc(r.cells[width:], func(c cell) bool { return c.text != "" }) {
			return fmt.Errorf("%s: it has %d cells, and the header %d: put quotes around a cell that has the separator in it", t.place(r), len(r.cells), width)
		}
	}
	return nil
}

// checkSockets refuses a count of cores that some would read for each socket, as Proxmox does.
func (t *table) checkSockets() error {
	columns := t.columnsFor(sockets, nil)
	if columns == nil || !slices.Contains(strings.Fields(coreWords), t.headings[t.cpu].key) {
		return nil
	}
	for _, r := range t.body {
		if count, _ := cores(r.at(columns[0]), t.notation); count > 1 {
			return t.fault(r, t.cpu, errors.New(`may be for each socket or for all: give the whole count, in a column "Total cores"`))
		}
	}
	return nil
}

// checkCores refuses a count that is less than the cores beside it: it is of sockets, or of the threads of one core.
func (t *table) checkCores() error {
	for column, h := range t.headings {
		if !slices.Contains(strings.Fields(coreWords), h.key) && !strings.HasPrefix(h.key, "coresper") {
			continue
		}
		for _, r := range t.body {
			count, err := cores(r.at(t.cpu), t.notation)
			if least, _ := cores(r.at(column), t.notation); err == nil && count < least {
				return t.fault(r, t.cpu, fmt.Errorf("is less than %q, so it is not the whole count: put that in its place", h.text))
			}
		}
	}
	return nil
}

var secretLabel = regexp.MustCompile(`passw|passphrase|secret\b|token|credential|kennwort|\b(pass|pwd?|(api|private)-?key)\b`)

// tidyLabels keeps the columns that have a name of their own and a value, and hold no secret.
func (b *builder) tidyLabels(t *table) error {
	holders := map[string]int{}
	for _, column := range slices.Sorted(maps.Keys(t.labels)) {
		key := t.labels[column]
		other, repeated := holders[key]
		switch filled := slices.ContainsFunc(t.body, func(r row) bool { return r.at(column).text != "" }); {
		case !filled:
			delete(t.labels, column)
		case key == "":
			b.note("%s: column %d is left out, since it has no name.", t.sheet.name, column+1)
			delete(t.labels, column)
		case secretLabel.MatchString(strings.ReplaceAll(key, "_", "-")):
			b.note("%s: the column %q is left out, since it may hold secrets.", t.sheet.name, t.headings[column].text)
			delete(t.labels, column)
		case repeated:
			return fmt.Errorf("%s: both %q and %q would be the label %s: rename one", t.place(t.header), t.headings[other].text, t.headings[column].text, key)
		default:
			holders[key] = column
		}
	}
	return nil
}
