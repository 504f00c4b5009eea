package importer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reseat-go/reseat/cluster"
)

// absent is the index of a column that a table does not have.
const absent = -1

// table is a header and the rows below it. It lists either nodes or VMs.
type table struct {
	*sheet
	header   row
	headings []heading
	body     []row

	name, host, cpu, memory, state, pinned, template int
	labels                                           map[int]string // the key that a column becomes
	unit                                             int64          // of memory
	notation                                         *notation      // nil if its numbers do not tell
}

func (t *table) listsVMs() bool { return t.host != absent }

func (t *table) subject() string {
	if t.listsVMs() {
		return "VMs"
	}
	return "nodes"
}

// tablesIn starts a table at each header: a sheet may have several, or repeat its header on each page.
func tablesIn(s *sheet) ([]*table, error) {
	var tables []*table
	var last *table
	for _, r := range s.rows {
		switch {
		case last != nil && hasDigit(r.at(last.cpu).text) || !isHeader(r):
			if last != nil {
				last.body = append(last.body, r)
			}
		case last == nil || !slices.Equal(r.cells, last.header.cells):
			last = &table{sheet: s, header: r, headings: headingsOf(r)}
			if err := last.assignColumns(vmHost); err != nil {
				return nil, fmt.Errorf("%s: %w", s.place(r), err)
			}
			tables = append(tables, last)
		}
	}
	for _, t := range tables {
		t.takeUnits()
		var numbers []cell
		for _, r := range t.body {
			numbers = append(numbers, r.at(t.cpu), r.at(t.memory))
		}
		t.notation = notationOf(numbers)
	}
	return tables, nil
}

func hasDigit(text string) bool { return strings.ContainsAny(text, "0123456789") }

// assignColumns takes a table for one of VMs if it has a name and, apart from that, a host.
func (t *table) assignColumns(host *role) error {
	var clash error
	taken := map[int]bool{}
	take := func(r *role) int {
		columns := t.columnsFor(r, taken)
		if len(columns) == 0 {
			return absent
		}
		if len(columns) > 1 && clash == nil {
			clash = fmt.Errorf("both %q and %q may be the %s: rename one", t.headings[columns[0]].text, t.headings[columns[1]].text, r.noun)
		}
		taken[columns[0]] = true
		return columns[0]
	}
	t.name, t.host, t.pinned, t.template = take(vmName), take(host), absent, absent
	switch {
	case t.name != absent && t.host != absent:
		t.cpu, t.pinned, t.template = take(vmCPU), take(pinned), take(template)
	case t.name != absent && vmName.rankOf(t.headings[t.name]) == 0:
		return fmt.Errorf("the column %q names VMs, but none names their host: add one, such as Host", t.headings[t.name].text)
	case host == noColumn:
		t.cpu = take(nodeCPU)
	default:
		clear(taken)
		t.name, t.host, t.cpu = take(nodeName), absent, take(nodeCPU)
	}
	t.memory, t.state = take(memory), take(state)
	if t.cpu == absent {
		return fmt.Errorf("there is no column for %s", needed[1].hint)
	}
	t.unit, t.labels = cmp.Or(t.unit, t.headings[t.memory].unit), map[int]string{}
	for i, h := range t.headings {
		if !taken[i] {
			t.labels[i] = labelKey(h)
		}
	}
	return clash
}

// isHostOf reports whether a table lists the first host that another names. It is then
// one of nodes, and what passed for its host is a domain name, or a product such as KVM.
func (t *table) isHostOf(vms *table) bool {
	short := func(c cell) string {
		name, _, _ := strings.Cut(strings.ToLower(c.text), ".")
		return name
	}
	first := slices.IndexFunc(vms.body, func(r row) bool { return r.at(vms.host).text != "" })
	return first >= 0 && slices.ContainsFunc(t.body, func(r row) bool {
		return short(r.at(t.name)) == short(vms.body[first].at(vms.host))
	})
}

// columnsFor returns the free columns that fit a role best.
func (t *table) columnsFor(r *role, taken map[int]bool) []int {
	for rank := range r.ranks {
		var columns []int
		for i, h := range t.headings {
			if !taken[i] && r.rankOf(h) == rank {
				columns = append(columns, i)
			}
		}
		if columns != nil {
			return columns
		}
	}
	return nil
}

// column returns the column with one of those folded names.
func (t *table) column(keys ...string) int {
	return slices.IndexFunc(t.headings, func(h heading) bool { return slices.Contains(keys, h.key) })
}

// takeUnits reads a row of units below the header.
func (t *table) takeUnits() {
	if len(t.body) == 0 {
		return
	}
	first := t.body[0]
	if unit, ok := units[fold(first.at(t.memory).text)]; ok && !hasDigit(first.at(t.cpu).text) {
		t.unit, t.body = unit, t.body[1:]
	}
}

// fault is an error about a cell.
func (t *table) fault(r row, column int, err error) error {
	if r.at(column).text == "" {
		return fmt.Errorf("%s: the column %q is empty", t.place(r), t.headings[column].text)
	}
	return fmt.Errorf("%s: %.100q, in the column %q, %w", t.place(r), r.at(column).text, t.headings[column].text, err)
}

func (t *table) sizeIn(r row) (s cluster.Size, err error) {
	if s.CPU, err = cores(r.at(t.cpu), t.notation); err != nil {
		return s, t.fault(r, t.cpu, err)
	}
	if s.Mem, err = size(r.at(t.memory), t.notation, t.unit); err != nil {
		return s, t.fault(r, t.memory, err)
	}
	return s, nil
}

func (t *table) labelsIn(r row) map[string]string {
	var labels map[string]string
	for column, key := range t.labels {
		if value := r.at(column).text; value != "" {
			if labels == nil {
				labels = map[string]string{}
			}
			labels[key] = value
		}
	}
	return labels
}

// describe says how the table is read.
func (t *table) describe() string {
	var roles []string
	nouns := []string{"name", "node", "cpu", "mem", "state", "pinned"}
	for i, column := range []int{t.name, t.host, t.cpu, t.memory, t.state, t.pinned} {
		if column != absent {
			roles = append(roles, fmt.Sprintf("%s from %q", nouns[i], t.headings[column].text))
		}
	}
	if keys := slices.Sorted(maps.Values(t.labels)); keys != nil {
		roles = append(roles, "the labels "+strings.Join(keys, ", "))
	}
	return fmt.Sprintf("%s lists %s: %s.", t.sheet.name, t.subject(), strings.Join(roles, "; "))
}
