package proxmox

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// The API is written in Perl, so the same field may come as 1, "1" or true.

// number is never negative, and fits an int64.
type number float64

func (n *number) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	value, err := strconv.ParseFloat(string(bytes.Trim(data, `"`)), 64)
	if err != nil || math.IsNaN(value) || math.Abs(value) > 1<<60 {
		return fmt.Errorf("%.40s is not an amount", data)
	}
	*n = number(max(value, 0)) // a rate is negative just after its counter was reset
	return nil
}

// whole rounds up, since a container may have a fraction of a CPU.
func (n number) whole() int64 { return int64(math.Ceil(float64(n))) }

type flag bool

func (f *flag) UnmarshalJSON(data []byte) error {
	*f = flag(isTrue(string(bytes.Trim(data, `"`))))
	return nil
}

func isTrue(value string) bool {
	switch strings.ToLower(value) {
	case "1", "1.0", "on", "yes", "true":
		return true
	}
	return false
}

// text is a string, or the JSON of any other value: a guest may be named 1234.
type text string

func (t *text) UnmarshalJSON(data []byte) error {
	if data[0] == '"' || data[0] == 'n' {
		return json.Unmarshal(data, (*string)(t))
	}
	*t = text(data)
	return nil
}

// list splits tags, nodes or HA ids.
func (t text) list() []string {
	return strings.FieldsFunc(string(t), func(r rune) bool { return r == ';' || r == ',' || r == ' ' })
}

// properties reads a value such as "local:vm-100-disk-0,size=8G". A part without a key has the default one.
func (t text) properties(defaultKey string) map[string]string {
	properties := map[string]string{}
	for part := range strings.SplitSeq(string(t), ",") {
		key, value, found := strings.Cut(part, "=")
		if !found {
			key, value = defaultKey, part
		}
		properties[key] = value
	}
	return properties
}
