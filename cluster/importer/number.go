package importer

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/reseat-go/reseat/cluster"
)

// units are those of memory, folded. As in a cluster file, GB is 2³⁰.
var units = map[string]int64{
	"b": 1, "byte": 1, "bytes": 1,
	"k": cluster.KiB, "kb": cluster.KiB, "ki": cluster.KiB, "kib": cluster.KiB,
	"m": cluster.MiB, "mb": cluster.MiB, "mi": cluster.MiB, "mib": cluster.MiB, "mo": cluster.MiB, "megabytes": cluster.MiB,
	"g": cluster.GiB, "gb": cluster.GiB, "gi": cluster.GiB, "gib": cluster.GiB, "go": cluster.GiB, "gigabytes": cluster.GiB,
	"t": cluster.TiB, "tb": cluster.TiB, "ti": cluster.TiB, "tib": cluster.TiB, "to": cluster.TiB, "terabytes": cluster.TiB,
}

// A notation is a way to write numbers.
type notation struct {
	form  *regexp.Regexp
	plain *strings.Replacer // to the notation of Go
}

func newNotation(decimal, thousands string) *notation {
	form := fmt.Sprintf(`^(\d*([%[1]s]\d+)?([eE][-+]?\d+)?|[1-9]\d{0,2}([%[2]s '’]\d{3})+([%[1]s]\d+)?)$`, decimal, thousands)
	return &notation{regexp.MustCompile(form), strings.NewReplacer(decimal, ".", thousands, "", " ", "", "'", "", "’", "")}
}

var (
	decimalPoint = newNotation(".", ",")
	decimalComma = newNotation(",", ".")
)

func (n *notation) read(digits string) (value float64, ok bool) {
	value, err := strconv.ParseFloat(n.plain.Replace(digits), 64)
	return value, err == nil && n.form.MatchString(digits)
}

// quantity is a cell such as "1,5 GB", in each notation that can read it.
type quantity struct {
	readings map[*notation]float64
	unit     string // folded
}

var quantityForm = regexp.MustCompile(`^(.*\d) ?(\pL*)$`)

func parseQuantity(c cell) quantity {
	q := quantity{readings: map[*notation]float64{}}
	parts := quantityForm.FindStringSubmatch(norm.NFKC.String(c.text))
	if parts == nil {
		return q
	}
	q.unit = fold(parts[2])
	for _, n := range []*notation{decimalPoint, decimalComma} {
		value, ok := n.read(parts[1])
		if !ok {
			continue
		}
		// A format may round a number. One that scales it, or makes a date of it, has changed what its writer sees.
		if stored, err := strconv.ParseFloat(c.stored, 64); err == nil {
			if math.Abs(stored-value) > max(0.5, stored/20) {
				continue
			}
			value = stored
		}
		q.readings[n] = value
	}
	return q
}

// notationOf returns the only notation that reads all the cells, or nil.
func notationOf(cells []cell) *notation {
	var found *notation
	for _, c := range cells {
		readings := parseQuantity(c).readings
		for n := range readings {
			switch {
			case len(readings) > 1 || c.stored != "":
			case found != nil && found != n:
				return nil
			default:
				found = n
			}
		}
	}
	return found
}

// value settles a number such as 1,024: by its table's notation, or because it must be whole.
func (q quantity) value(usual *notation, whole bool) (float64, error) {
	point, isPoint := q.readings[decimalPoint]
	comma, isComma := q.readings[decimalComma]
	small, large := min(point, comma), max(point, comma)
	switch {
	case !isPoint && !isComma:
		return 0, errors.New("is not a number, or its format hides one")
	case !isPoint || !isComma || point == comma:
		return large, nil
	case usual != nil:
		return q.readings[usual], nil
	case whole:
		return large, nil
	}
	return 0, fmt.Errorf("may be %v or %v: write it without a mark between thousands, or with other than three decimals", small, large)
}

// cores reads a count of CPUs.
func cores(c cell, usual *notation) (int64, error) {
	q := parseQuantity(c)
	count, err := q.value(usual, false)
	switch {
	case err != nil:
		return 0, err
	case q.unit != "" && vmCPU.rankOf(heading{key: q.unit}) < 0 && nodeCPU.rankOf(heading{key: q.unit}) < 0:
		return 0, errors.New("is not a count of CPUs")
	case count != math.Trunc(count) || count > 1e6:
		return 0, errors.New("is not a whole number up to a million")
	}
	return int64(count), nil
}

var errNoUnit = errors.New(`has no unit: put one in the header, as in "Memory (GB)", or in each cell, as in "8 GB"`)

// size reads an amount of memory, whose own unit comes before its column's.
func size(c cell, usual *notation, unit int64) (int64, error) {
	q := parseQuantity(c)
	if q.unit != "" {
		unit = units[q.unit]
	}
	// No machine has a few MiB and a fraction.
	amount, err := q.value(usual, unit <= cluster.MiB)
	switch bytes := amount * float64(unit); {
	case err != nil:
		return 0, err
	case unit == 0 && q.unit != "":
		return 0, errors.New("has a unit other than B, KB, MB, GB and TB")
	case unit == 0:
		return 0, errNoUnit
	case bytes > float64(cluster.PiB) || bytes > 0 && bytes < float64(cluster.MiB):
		return 0, fmt.Errorf("would be %s: check its unit", cluster.RoundBytes(int64(min(bytes, 1<<62))))
	default:
		return int64(math.Round(bytes/float64(cluster.MiB))) * cluster.MiB, nil
	}
}
