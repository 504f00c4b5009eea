package importer

import (
	"slices"
	"strings"

	"github.com/reseat-go/reseat/cluster"
)

// tally adds up the sizes of some rows.
type tally struct {
	cluster.Size
	rows int
}

func (t tally) plus(s cluster.Size) tally {
	return tally{cluster.Size{CPU: t.CPU + s.CPU, Mem: t.Mem + s.Mem}, t.rows + 1}
}

// comesTo allows for memory that was rounded.
func (t tally) comesTo(s cluster.Size) bool {
	return t.rows > 0 && s.CPU == t.CPU && max(s.Mem-t.Mem, t.Mem-s.Mem) <= t.Mem/1000
}

// dropTotals takes out the rows that add up the others, or the VMs of one host.
func (b *builder) dropTotals(t *table) {
	var kept []row
	var all tally
	byHost, lastOf := map[string]tally{}, map[string]int{}
	for i, r := range t.body {
		lastOf[r.at(t.host).text] = i
	}
	for i, r := range t.body {
		name, host := r.at(t.name), r.at(t.host).text
		size, _ := t.sizeIn(r) // a row that is kept is read again
		sumsAll, sumsHost := all.rows > 1 && all.comesTo(size), i == lastOf[host] && byHost[host].comesTo(size)
		// A VM may be named sum, and a total may have a count in the column of names.
		switch {
		case name.text == "" && (sumsAll || slices.ContainsFunc(r.cells, saysTotal)),
			saysTotal(name) && (host == "" || sumsHost),
			sumsAll && slices.ContainsFunc(r.cells, saysTotal):
			b.note("%s is left out: it is a total.", t.place(r))
			continue
		case saysTotal(name):
			b.note("%s is taken for a VM, since it is not the sum of its host's. If it is a total, empty its host.", t.place(r))
		case sumsAll && !t.listsVMs() && i == len(t.body)-1:
			b.note("%s is taken for a node, though it is as large as all above it. If it is a total, name it Total.", t.place(r))
		}
		kept, all, byHost[host] = append(kept, r), all.plus(size), byHost[host].plus(size)
	}
	t.body = kept
}

var totalWords = strings.Fields("total totals subtotal grandtotal sum average summe zwischensumme gesamt gesamtergebnis ergebnis totaal totale totalgénéral soustotal somme suma summa razem итого всего 合计 总计 合計 합계")

// saysTotal is true of "Total", "Total VMs:" and "pve01 Total".
func saysTotal(c cell) bool {
	words := strings.Fields(c.text)
	return len(words) > 0 && slices.ContainsFunc([]string{c.text, words[0], words[len(words)-1]}, func(word string) bool {
		return slices.Contains(totalWords, fold(word))
	})
}
