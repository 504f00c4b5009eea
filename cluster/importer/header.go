package importer

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// A role is what a column may be read as. Its spellings come in ranks, the best
// first, as [fold] leaves them.
type role struct {
	noun  string
	ranks [][]string
}

func newRole(noun string, ranks ...string) *role {
	r := &role{noun: noun}
	for _, rank := range ranks {
		r.ranks = append(r.ranks, strings.Fields(rank))
	}
	return r
}

const (
	hostWords = "host node hypervisor nodename esxhost esxihost esxi vmhost physicalhost currenthost currentnode hostnode hypervisorhostname computenode runson vinfohost vhostname"
	// These name a VM in some tables, and a node in others.
	machineWords = "hostname server servername machine machinename"
	vcpuWords    = "vcpu vcpus vcpucount numvcpus vcores virtualcpus"
	cpuWords     = "cpu cpus cpucount numcpu numcpus numberofcpus maxcpu processors processorcount"
	coreWords    = "core cores cpucores corecount numcores numberofcores physicalcores"
	totalCores   = "totalcores corestotal totalcpus cputotal vhostnumcpucores"
)

var (
	vmName   = newRole("name", "vm vmname virtualmachine guest guestname instance instancename vinfovmname", "name displayname", machineWords)
	vmHost   = newRole("host", hostWords, machineWords)
	vmCPU    = newRole("cpu", vcpuWords+" vinfocpus", totalCores, cpuWords, coreWords)
	nodeName = newRole("name", hostWords, "name", machineWords)
	nodeCPU  = newRole("cpu", "threads cputhreads logicalcpus logicalcores logicalprocessors", totalCores, coreWords, cpuWords, vcpuWords)
	memory   = newRole("memory",
		"totalmemory memorytotal totalram ramtotal maxmem memorysize ramsize physicalmemory memorycapacity allocatedmemory configuredmemory vinfomemory vhostmemorysize",
		"memory mem ram", "vram vmem")
	state    = newRole("state", "powerstate power powerstatus vinfopowerstate", "state vmstate", "status")
	pinned   = newRole("pinned", "pinned")
	template = newRole("template", "template istemplate vinfotemplate")
	sockets  = newRole("sockets", "sockets socket cpusockets")
	noColumn = newRole("nothing")
)

func (r *role) rankOf(h heading) int {
	return slices.IndexFunc(r.ranks, func(words []string) bool { return slices.Contains(words, h.key) })
}

// heading is the name of a column.
type heading struct {
	text string
	key  string // folded, and without the unit
	unit int64  // of memory, in bytes; 0 if it has none
}

func newHeading(text string) heading {
	h := heading{text: text, key: fold(spellPercent(text))}
	if memory.rankOf(h) >= 0 {
		return h
	}
	for name, unit := range units {
		// Both "Memory (GB)" and "GB of RAM".
		stem, found := strings.CutSuffix(h.key, name)
		if !found {
			stem, found = strings.CutPrefix(h.key, name)
		}
		bare := heading{text, strings.TrimPrefix(strings.TrimSuffix(stem, "in"), "of"), unit}
		if found && memory.rankOf(bare) >= 0 {
			return bare
		}
	}
	return h
}

// spellPercent keeps "CPU %" from passing for "CPU" once its punctuation is gone.
func spellPercent(text string) string {
	return strings.ReplaceAll(norm.NFKC.String(text), "%", " percent ")
}

// fold keeps only letters and digits, in lower case.
func fold(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFKC.String(text))
}

func headingsOf(r row) []heading {
	headings := make([]heading, len(r.cells))
	for i, c := range r.cells {
		headings[i] = newHeading(c.text)
	}
	return headings
}

// needed are the columns of every table.
var needed = []struct {
	roles []*role
	hint  string
}{
	{[]*role{vmName, nodeName}, "a name (Name, VM or Host)"},
	{[]*role{vmCPU, nodeCPU}, "CPUs (Cores or vCPUs)"},
	{[]*role{memory}, "memory (Memory (GB) or RAM (MiB))"},
}

// lacking describes the needed columns that a row does not name.
func lacking(r row) []string {
	headings := headingsOf(r)
	var hints []string
	for _, column := range needed {
		fits := func(h heading) bool {
			return slices.ContainsFunc(column.roles, func(r *role) bool { return r.rankOf(h) >= 0 })
		}
		if !slices.ContainsFunc(headings, fits) {
			hints = append(hints, column.hint)
		}
	}
	return hints
}

func rolesIn(r row) int { return len(needed) - len(lacking(r)) }

func isHeader(r row) bool { return lacking(r) == nil }

// errNoHeader takes the row that came nearest to being one.
func errNoHeader(nearest row) error {
	if rolesIn(nearest) == 0 {
		return errors.New("it has no header, such as: Name, Host, vCPUs, Memory (GB)")
	}
	return fmt.Errorf("its header, in row %d, has no column for %s", nearest.number, strings.Join(lacking(nearest), ", nor for "))
}

// labelKey returns the label that a column becomes: "Rack #" is rack, and "Cost Centre" is cost-centre.
func labelKey(h heading) string {
	words := strings.FieldsFunc(strings.ToLower(spellPercent(h.text)), func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) && !strings.ContainsRune("_./", r)
	})
	return strings.Join(words, "-")
}
