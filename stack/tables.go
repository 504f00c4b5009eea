package stack

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/reseat-go/reseat/internal/english"
	"github.com/reseat-go/reseat/stack/internal/text"
)

// The columns of each table, and of its older form.
const (
	rackColumns       = "name cache-MB"
	machineColumns    = "name rack ip mem disks vcpus"
	oldMachineColumns = "name ip mem disks vcpus"
	imageColumns      = "name size-MB path"
	oldImageColumns   = "name path"
	flavorColumns     = "name mem disks vcpus"
)

// ReadHardware reads a table of racks and one of machines. In the older form,
// a table of machines alone, they all go to DefaultRack, whose cache is Unlimited.
// Errors give the name of the file, the line and the cause.
func ReadHardware(file string, r io.Reader) (Hardware, error) {
	tables, err := readTables(file, r, 2)
	if err != nil {
		return Hardware{}, err
	}
	racks, machines := nameSet{}, nameSet{}
	parseMachine := func(name, rack string, rest []string) (Machine, error) {
		ip, ipErr := ParseIP(rest[0])
		size, sizeErr := ParseResources(rest[1], rest[2], rest[3])
		m := Machine{name, rack, ip, size}
		return m, cmp.Or(ipErr, sizeErr, machines.addMachine(m, racks))
	}

	var h Hardware
	switch first := tables[0]; {
	case len(tables) == 2:
		h.Racks, err = parseRows(first, rackColumns, func(f []string) (Rack, error) {
			size, err := parseAmount("cache-MB", f[1])
			rack := Rack{f[0], size}
			return rack, cmp.Or(err, racks.addRack(rack))
		})
		if err == nil {
			h.Machines, err = parseRows(tables[1], machineColumns, func(f []string) (Machine, error) {
				return parseMachine(f[0], f[1], f[2:])
			})
		}
	case first.startsLike(rackColumns):
		err = first.errorAt(first.line, "a second table, of machines after their count, must follow these racks")
	default:
		h.Racks, racks[DefaultRack] = []Rack{{DefaultRack, Unlimited}}, true
		h.Machines, err = parseRows(first, oldMachineColumns, func(f []string) (Machine, error) {
			return parseMachine(f[0], DefaultRack, f[1:])
		})
	}
	if err != nil {
		return Hardware{}, err
	}
	return h, nil
}

// ReadImages reads a table of images. In the older form, which has no sizes,
// they take no room in a cache.
func ReadImages(file string, r io.Reader) ([]Image, error) {
	tables, err := readTables(file, r, 1)
	if err != nil {
		return nil, err
	}
	names := nameSet{}
	if tables[0].startsLike(oldImageColumns) {
		return parseRows(tables[0], oldImageColumns, func(f []string) (Image, error) {
			if isNumber(f[1]) {
				return Image{}, fmt.Errorf("image %q has a size but no path", f[0])
			}
			image := Image{Name: f[0], Path: f[1]}
			return image, names.addImage(image)
		})
	}
	return parseRows(tables[0], imageColumns, func(f []string) (Image, error) {
		size, err := parseAmount("size-MB", f[1])
		image := Image{f[0], size, f[2]}
		return image, cmp.Or(err, names.addImage(image))
	})
}

// ReadFlavors reads a table of flavors.
func ReadFlavors(file string, r io.Reader) ([]Flavor, error) {
	tables, err := readTables(file, r, 1)
	if err != nil {
		return nil, err
	}
	names := nameSet{}
	return parseRows(tables[0], flavorColumns, func(f []string) (Flavor, error) {
		size, err := ParseResources(f[1], f[2], f[3])
		flavor := Flavor{f[0], size}
		return flavor, cmp.Or(err, names.addFlavor(flavor))
	})
}

// table is a line with a count, and the rows up to the next such line. Finding
// the rows without trusting the count is what lets a wrong one be named.
type table struct {
	file  string
	line  int
	count string
	rows  []row
}

type row struct {
	line   int
	fields []string
}

// readTables returns at least one table, and at most limit.
func readTables(file string, r io.Reader, limit int) ([]table, error) {
	var tables []table
	lines := text.NewLines(file, r)
	for lines.Next() {
		fields := strings.Fields(lines.Text())
		if comment := slices.IndexFunc(fields, func(f string) bool { return f[0] == '#' }); comment >= 0 {
			fields = fields[:comment]
		}
		next := table{file: file, line: lines.Number()}
		switch {
		case len(fields) == 0:
		case len(fields) == 1 && isNumber(fields[0]):
			if len(tables) == limit {
				return nil, next.errorAt(next.line, "a count starts another table, but the file should have %s",
					english.Count(limit, "table"))
			}
			next.count = fields[0]
			tables = append(tables, next)
		case len(tables) == 0:
			return nil, next.errorAt(next.line, "expected the number of rows, found %.40q", lines.Text())
		default:
			last := &tables[len(tables)-1]
			last.rows = append(last.rows, row{next.line, fields})
		}
	}
	if err := lines.Err(); err != nil {
		return nil, err
	}
	if len(tables) == 0 {
		return nil, fmt.Errorf("%s:1: expected the number of rows, but the file is empty", file)
	}
	return tables, nil
}

func isNumber(s string) bool { return strings.Trim(s, "0123456789") == "" }

func (t table) startsLike(columns string) bool {
	return len(t.rows) > 0 && len(t.rows[0].fields) == len(strings.Fields(columns))
}

func (t table) errorAt(line int, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", t.file, line, fmt.Errorf(format, args...))
}

func parseRows[T any](t table, columns string, parse func(fields []string) (T, error)) ([]T, error) {
	items := make([]T, len(t.rows))
	width := len(strings.Fields(columns))
	for i, row := range t.rows {
		if len(row.fields) != width {
			return nil, t.errorAt(row.line, "the row has %s, but needs %d, separated by spaces: %s",
				english.Count(len(row.fields), "field"), width, columns)
		}
		var err error
		if items[i], err = parse(row.fields); err != nil {
			return nil, t.errorAt(row.line, "%w", err)
		}
	}
	if count, err := strconv.Atoi(t.count); err != nil || count != len(t.rows) {
		return nil, t.errorAt(t.line, "the count is %s, but the table has %s", t.count, english.Count(len(t.rows), "row"))
	}
	return items, nil
}
