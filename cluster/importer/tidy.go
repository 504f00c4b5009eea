package importer

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reseat-go/reseat/cluster"
)

// tidy drops what is no node and no VM from a table, and refuses one whose numbers would be misread.
func (b *builder) tidy(t *table) error {
	if err := t.checkWidths(); err != nil {
		return err
	}
	var kept []row
	var sum cluster.Size
	for _, r := range t.body {
		size, err := t.sizeIn(r)
		sumsUp := err == nil && len(kept) > 1 && size.CPU == sum.CPU && max(size.Mem-sum.Mem, sum.Mem-size.Mem) <= sum.Mem/1000
		if t.isTotal(r, sumsUp) {
			b.note("%s is left out: it is a total.", t.place(r))
			continue
		}
		if sumsUp && !t.listsVMs() && r.number == t.body[len(t.body)-1].number {
			b.note("%s is taken for a node, though it is as large as all above it. If it is a total, name it Total.", t.place(r))
		}
		kept, sum = append(kept, r), cluster.Size{CPU: sum.CPU + size.CPU, Mem: sum.Mem + size.Mem}
	}
	t.body = kept
	if err := t.checkSockets(); err != nil {
		return err
	}
	return b.tidyLabels(t)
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

var totalWords = strings.Fields("total totals subtotal grandtotal sum average summe gesamt gesamtergebnis ergebnis totaal totale totalgénéral somme suma summa razem итого всего 合计 总计 合計 합계")

// saysTotal is true of "Total", "Total VMs:" and "pve01 Total".
func saysTotal(c cell) bool {
	words := strings.Fields(c.text)
	return len(words) > 0 && slices.ContainsFunc([]string{c.text, words[0], words[len(words)-1]}, func(word string) bool {
		return slices.Contains(totalWords, fold(word))
	})
}

// isTotal takes whether a row's sizes are the sums of those above.
func (t *table) isTotal(r row, sumsUp bool) bool {
	name, hasHost := r.at(t.name), r.at(t.host).text != ""
	if name.text == "" {
		return sumsUp || slices.ContainsFunc(r.cells, saysTotal)
	}
	// A VM may be named sum, and a total may have a count in the column of names.
	return saysTotal(name) && !hasHost || sumsUp && slices.ContainsFunc(r.cells, saysTotal)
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

// tidyLabels keeps the columns that have a name of their own, and a value.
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
		case repeated:
			return fmt.Errorf("%s: both %q and %q would be the label %s: rename one", t.place(t.header), t.headings[other].text, t.headings[column].text, key)
		default:
			holders[key] = column
		}
	}
	return nil
}
