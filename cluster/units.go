package cluster

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// The units of sizes.
const (
	KiB int64 = 1 << (10 * (iota + 1))
	MiB
	GiB
	TiB
	PiB
)

// maxBytes keeps a size in MiB within view.MaxAmount.
const maxBytes = 512 * PiB

var sizeUnits = []struct {
	name  string
	bytes int64
}{{"PiB", PiB}, {"TiB", TiB}, {"GiB", GiB}, {"MiB", MiB}, {"KiB", KiB}, {"B", 1}}

// ParseBytes reads a size such as "8GiB" or "1.5 T". G, GB, Gi and GiB all mean
// 2³⁰, as hypervisors use them. A number other than 0 needs a unit.
func ParseBytes(text string) (int64, error) {
	number, unit, ok := splitUnit(text)
	switch {
	case !ok:
		return 0, fmt.Errorf("%q is not a size such as 8GiB or 1.5TiB", text)
	case unit == "" && number == 0:
		return 0, nil
	case unit == "":
		return 0, fmt.Errorf("%s needs a unit, as in %[1]sMiB or %[1]sGiB", strings.TrimSpace(text))
	}
	for _, u := range sizeUnits {
		letter := strings.ToLower(u.name[:1])
		suffix, found := strings.CutPrefix(unit, letter)
		if !found || suffix != "" && (u.bytes == 1 || suffix != "b" && suffix != "i" && suffix != "ib") {
			continue
		}
		bytes := math.Round(number * float64(u.bytes))
		if bytes > float64(maxBytes) {
			return 0, fmt.Errorf("%s is over the limit of %s", text, FormatBytes(maxBytes))
		}
		return int64(bytes), nil
	}
	return 0, fmt.Errorf("the unit of %q is none of B, KiB, MiB, GiB, TiB and PiB", text)
}

// FormatBytes returns a size exactly, in the largest unit that keeps it whole.
func FormatBytes(bytes int64) string {
	for _, u := range sizeUnits {
		if bytes != 0 && bytes%u.bytes == 0 {
			return strconv.FormatInt(bytes/u.bytes, 10) + u.name
		}
	}
	return "0"
}

// RoundBytes returns a size for people, such as "1.5 GiB".
func RoundBytes(bytes int64) string {
	for _, u := range sizeUnits {
		if bytes >= u.bytes {
			return formatNumber(math.Round(10*float64(bytes)/float64(u.bytes))/10) + " " + u.name
		}
	}
	return "0 B"
}

var bandwidthUnits = []struct {
	prefix string
	bits   int64
}{{"T", 1e12}, {"G", 1e9}, {"M", 1e6}, {"k", 1e3}, {"", 1}}

// parseBandwidth reads bits a second, such as "10Gbit/s", or a size a second, such as "500MiB/s".
func parseBandwidth(text string) (int64, error) {
	number, unit, ok := splitUnit(text)
	bits := 0.0
	for _, u := range bandwidthUnits {
		suffix, found := strings.CutPrefix(unit, strings.ToLower(u.prefix))
		// Only the letter's case tells bits from bytes in Gb/s and GB/s.
		inBits := suffix == "bit/s" || suffix == "bit" || strings.HasSuffix(text, "bps") && suffix == "bps" || strings.HasSuffix(text, "b/s") && suffix == "b/s"
		if ok && found && inBits {
			bits = number * float64(u.bits)
		}
	}
	if size, found := strings.CutSuffix(text, "B/s"); found {
		bytes, _ := ParseBytes(size + "B") // 0 is refused below
		bits = 8 * float64(bytes)
	}
	if bits < 1e6 || bits > 1e15 {
		return 0, fmt.Errorf("%q is not a bandwidth from 1Mbit/s up, such as 10Gbit/s or 500MiB/s", text)
	}
	return int64(bits), nil
}

func formatBandwidth(bits int64) string {
	for _, u := range bandwidthUnits {
		if bits%u.bits == 0 {
			return strconv.FormatInt(bits/u.bits, 10) + u.prefix + "bit/s"
		}
	}
	return ""
}

// splitUnit reads a decimal number, and returns what follows it in lower case.
func splitUnit(text string) (number float64, unit string, ok bool) {
	text = strings.TrimSpace(text)
	unit = strings.TrimLeft(text, "0123456789.")
	number, err := strconv.ParseFloat(text[:len(text)-len(unit)], 64)
	return number, strings.ToLower(strings.TrimSpace(unit)), err == nil && !strings.HasPrefix(unit, ",")
}

func formatNumber(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }

// formatPercent returns 0.055 as "5.5".
func formatPercent(share float64) string { return formatNumber(math.Round(share*1e4) / 100) }
