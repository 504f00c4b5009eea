package cluster

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Write writes a whole cluster file, with a line for each node, VM and rule. It
// states the overcommit of CPU, which would otherwise follow the cluster.
func Write(w io.Writer, c *Cluster) error {
	if err := c.Validate(); err != nil {
		return err
	}
	rules := make([]string, len(c.Rules))
	for i, r := range c.Rules {
		if r.constraint != nil {
			return errors.New("the rules of an instance have no form in a cluster file")
		}
		rules[i] = "- " + r.entry().String()
	}
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "reseat: %d\n", format)
	if c.Live || c.Snapshot {
		fmt.Fprintln(out, "snapshot: true")
	}
	writeSection(out, "notes", c.Notes, func(note string) string { return "- " + quote(note) })
	writeSection(out, "resources", c.resourceNames(), c.resourceLine)
	if m := c.Migration.entry(); m != nil {
		fmt.Fprintf(out, "migration: %v\n", m)
	}
	if c.Quorum > 0 {
		fmt.Fprintf(out, "quorum: %d\n", c.Quorum)
	}
	writeSection(out, "nodes", c.Nodes, c.nodeLine)
	writeSection(out, "vms", c.VMs, c.vmLine)
	writeSection(out, "rules", rules, func(line string) string { return line })
	return out.Flush()
}

func writeSection[T any](out io.Writer, key string, items []T, line func(T) string) {
	if len(items) > 0 {
		fmt.Fprintf(out, "%s:\n", key)
	}
	for _, item := range items {
		fmt.Fprintf(out, "  %s\n", line(item))
	}
}

// entry is a map that is written on one line.
type entry []string

// add adds a key with a value that is YAML already, if it is wanted.
func (e *entry) add(key, value string, wanted bool) {
	if wanted {
		*e = append(*e, quote(key)+": "+value)
	}
}

func (e *entry) addText(key, text string) { e.add(key, quote(text), text != "") }

func (e *entry) addCount(key string, n int64) { e.add(key, strconv.FormatInt(n, 10), n != 0) }

func (e *entry) addLabels(labels map[string]string) {
	var inner entry
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		inner.add(key, quote(labels[key]), true)
	}
	e.add("labels", inner.String(), inner != nil)
}

func (e entry) String() string { return "{" + strings.Join(e, ", ") + "}" }

var (
	plainText = regexp.MustCompile(`^\pL[\pL\pN_./@=*-]*$`)
	// notText are the words that some reader of YAML would not take for text.
	notText = []string{"y", "n", "yes", "no", "on", "off", "true", "false", "null"}
)

// quote returns text as a scalar that any reader of YAML takes for that text.
func quote(text string) string {
	if plainText.MatchString(text) && !slices.Contains(notText, strings.ToLower(text)) {
		return text
	}
	return strconv.Quote(strings.ToValidUTF8(text, "\uFFFD")) // YAML has all the escapes of Go
}

func (c *Cluster) formatAmount(resource string, amount int64) string {
	if c.inBytes(resource) {
		return FormatBytes(amount)
	}
	return strconv.FormatInt(amount, 10)
}

func (c *Cluster) addSize(e *entry, size Size) {
	e.add(CPU, c.formatAmount(CPU, size.CPU), true)
	e.add(Mem, c.formatAmount(Mem, size.Mem), true)
	for _, resource := range slices.Sorted(maps.Keys(size.Other)) {
		e.add(resource, c.formatAmount(resource, size.Other[resource]), size.Other[resource] != 0)
	}
}

func (c *Cluster) resourceLine(name string) string {
	var e entry
	r := c.Resources[name]
	e.add("unit", "bytes", r.Bytes && name != Mem && name != CPU)
	e.add("overcommit", formatNumber(c.overcommit(name)), r.Overcommit != 0 || name == CPU)
	e.add("reserve", c.formatAmount(name, r.Reserve), r.Reserve != 0)
	return quote(name) + ": " + e.String()
}

func (m Migration) entry() (e entry) {
	e.add("bandwidth", formatBandwidth(m.Bandwidth), m.Bandwidth != 0)
	e.addCount("perNode", m.PerNode)
	e.addCount("total", m.Total)
	return e
}

func (c *Cluster) nodeLine(n Node) string {
	var e entry
	c.addSize(&e, n.Capacity)
	e.add("state", quote(n.State.String()), n.State != Up)
	e.addLabels(n.Labels)
	return quote(n.Name) + ": " + e.String()
}

func (c *Cluster) vmLine(vm VM) string {
	var e, usage entry
	e.addText("node", vm.Node)
	c.addSize(&e, vm.Size)
	e.add("state", vm.State.String(), vm.State != Running)
	e.addText("movingTo", vm.MovingTo)
	for _, resource := range slices.Sorted(maps.Keys(vm.Usage)) {
		usage.add(resource, FormatBytes(int64(vm.Usage[resource])), c.inBytes(resource))
		usage.add(resource, formatNumber(vm.Usage[resource]), !c.inBytes(resource))
	}
	e.add("usage", usage.String(), usage != nil)
	e.addLabels(vm.Labels)
	e.add("pinned", "true", vm.Pinned && vm.PinReason == "")
	e.add("pinned", "{why: "+quote(vm.PinReason)+"}", vm.Pinned && vm.PinReason != "")
	e.add("localDisk", FormatBytes(vm.LocalDisk), vm.LocalDisk != 0)
	e.add("restarts", "true", vm.Restarts)
	e.addText("id", vm.ID)
	return quote(vm.Name) + ": " + e.String()
}

func (r Rule) entry() (e entry) {
	if fields := slices.Clone(r.Fields); len(fields) > 0 {
		// JSON is YAML. Text that is not JSON stays as it is, for the reader to refuse.
		_ = fields.Format(jsontext.SpaceAfterColon(true), jsontext.SpaceAfterComma(true))
		e = entry{strings.TrimSuffix(strings.TrimPrefix(string(fields), "{"), "}")}
	} else {
		e.add(r.Kind, r.VMs.String(), true)
	}
	e.add("nodes", r.Nodes.String(), r.Nodes != nil)
	e.addText("across", r.Across)
	e.addCount("max", r.Max)
	e.addCount("weight", r.Weight)
	e.addText("name", r.Name)
	return e
}

// String returns the selection as a file has it.
func (s Selection) String() string {
	terms := make([]string, len(s))
	for i, term := range s {
		terms[i] = quote(term)
	}
	if len(terms) == 1 {
		return terms[0]
	}
	return "[" + strings.Join(terms, ", ") + "]"
}
