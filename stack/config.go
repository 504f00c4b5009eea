package stack

import (
	"fmt"
	"math"
	"net/netip"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/reseat-go/reseat/stack/internal/text"
)

const (
	// MaxAmount is the largest size of anything. BtrPlace's JSON holds no more.
	MaxAmount = math.MaxInt32
	// Unlimited is the size of a cache that never evicts.
	Unlimited = 1 << 53 // exact in any reader of JSON
	// DefaultRack holds the machines of a hardware file that has no racks.
	DefaultRack = "default"

	maxNameLength = 255
)

// Resources is what a machine offers or an instance takes.
type Resources struct {
	Mem   int64 `json:"mem"` // in GB
	Disks int64 `json:"disks"`
	VCPUs int64 `json:"vcpus"`
}

// amounts is Resources in a form to loop over.
type amounts [resourceCount]int64

const resourceCount = 3

func resourceNames() [resourceCount]string { return [...]string{"mem", "disks", "vcpus"} }

func (r Resources) amounts() amounts   { return amounts{r.Mem, r.Disks, r.VCPUs} }
func (a amounts) resources() Resources { return Resources{a[0], a[1], a[2]} }

func (a amounts) minus(b amounts) amounts { return amounts{a[0] - b[0], a[1] - b[1], a[2] - b[2]} }

func (r Resources) String() string {
	return fmt.Sprintf("mem %d, disks %d, vcpus %d", r.Mem, r.Disks, r.VCPUs)
}

// Rack is a group of machines that share an image cache.
type Rack struct {
	Name    string
	CacheMB int64
}

// Machine is a physical server.
type Machine struct {
	Name string
	Rack string
	IP   netip.Addr
	Resources
}

// Hardware lists racks and machines, in the order in which the create policy tries them.
type Hardware struct {
	Racks    []Rack
	Machines []Machine
}

// Image is what an instance boots from.
type Image struct {
	Name   string `json:"name"`
	SizeMB int64  `json:"sizeMB"`
	Path   string `json:"path"`
}

// Flavor is a named size of instance.
type Flavor struct {
	Name string `json:"name"`
	Resources
}

// parseAmount reads a size, which errors call what.
func parseAmount(what, s string) (int64, error) {
	n, err := strconv.ParseInt(s, 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%s is %q, but must be a whole number from 0 to %d", what, s, MaxAmount)
	}
	return n, checkAmount(what, n)
}

// ParseResources reads the three sizes of a machine or a flavor.
func ParseResources(mem, disks, vcpus string) (Resources, error) {
	var a amounts
	for i, s := range [...]string{mem, disks, vcpus} {
		var err error
		if a[i], err = parseAmount(resourceNames()[i], s); err != nil {
			return Resources{}, err
		}
	}
	return a.resources(), nil
}

// ParseIP reads an address, which may end with a dot.
func ParseIP(s string) (netip.Addr, error) {
	ip, err := netip.ParseAddr(strings.TrimSuffix(s, "."))
	if err != nil || ip.Zone() != "" {
		return netip.Addr{}, fmt.Errorf("%q is not an IP address", s)
	}
	return ip, nil
}

func checkAmount(what string, n int64) error {
	if n < 0 || n > MaxAmount {
		return fmt.Errorf("%s is %d, but must be from 0 to %d", what, n, MaxAmount)
	}
	return nil
}

func (r Resources) check() error {
	for i, n := range r.amounts() {
		if err := checkAmount(resourceNames()[i], n); err != nil {
			return err
		}
	}
	return nil
}

// checkName accepts what can be typed as one word of a command and shown in a table.
func checkName(kind, name string) error {
	first, _ := utf8.DecodeRuneInString(name)
	switch {
	case name == "":
		return fmt.Errorf("the %s has no name", kind)
	case len(name) > maxNameLength:
		return fmt.Errorf("the %s name is longer than %d bytes", kind, maxNameLength)
	case strings.ContainsRune(name, utf8.RuneError):
		return fmt.Errorf("%s name %q is not UTF-8 text", kind, name)
	case strings.ContainsFunc(name, text.Unprintable) || strings.ContainsAny(name, ` "`):
		return fmt.Errorf("%s name %q has a space, a quote or an unprintable character", kind, name)
	case strings.ContainsRune(text.Dashes+"#", first):
		return fmt.Errorf("%s name %q cannot start with %q", kind, name, first)
	}
	return nil
}

// nameSet is the names that a list has used so far.
type nameSet map[string]bool

func (s nameSet) add(kind, name string) error {
	if s[name] {
		return fmt.Errorf("%s %s is listed twice", kind, name)
	}
	s[name] = true
	return checkName(kind, name)
}

func (s nameSet) addRack(r Rack) error {
	if err := s.add("rack", r.Name); err != nil || r.CacheMB == Unlimited {
		return err
	}
	return checkAmount("cache-MB", r.CacheMB)
}

func (s nameSet) addMachine(m Machine, racks nameSet) error {
	if err := s.add("machine", m.Name); err != nil {
		return err
	}
	if !racks[m.Rack] {
		return fmt.Errorf("machine %s is in rack %q, which is not listed", m.Name, m.Rack)
	}
	if !m.IP.IsValid() || m.IP.Zone() != "" {
		return fmt.Errorf("machine %s has no valid IP address", m.Name)
	}
	return m.check()
}

func (s nameSet) addImage(image Image) error {
	if err := s.add("image", image.Name); err != nil {
		return err
	}
	if image.Path == "" || strings.ContainsFunc(image.Path, text.Unprintable) {
		return fmt.Errorf("the path %q of image %s is not printable UTF-8 text", image.Path, image.Name)
	}
	return checkAmount("size-MB", image.SizeMB)
}

func (s nameSet) addFlavor(f Flavor) error {
	if err := s.add("flavor", f.Name); err != nil {
		return err
	}
	return f.check()
}

func checkEach[T any](items []T, check func(T) error) error {
	for _, item := range items {
		if err := check(item); err != nil {
			return err
		}
	}
	return nil
}

func (h Hardware) check() error {
	racks, machines := nameSet{}, nameSet{}
	if err := checkEach(h.Racks, racks.addRack); err != nil {
		return err
	}
	return checkEach(h.Machines, func(m Machine) error { return machines.addMachine(m, racks) })
}
