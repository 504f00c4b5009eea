package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/reseat-go/reseat/internal/suggest"
)

// DefaultReserve is the memory that each node of a live cluster keeps for itself,
// unless the file or the platform says otherwise.
const DefaultReserve = 2 * GiB

// Platform returns the platform that the file names, as one of the sources opens
// it, or nil if the file names none. Relative paths start at dir.
func (f *File) Platform(dir string, sources ...Source) (Platform, error) {
	section, ok := f.Source()
	if !ok {
		return nil, nil
	}
	byName := make(map[string]Source, len(sources))
	for _, s := range sources {
		byName[s.name] = s
	}
	known := "this build of reseat has no source"
	if len(byName) > 0 {
		known = "the sources are " + strings.Join(slices.Sorted(maps.Keys(byName)), ", ")
	}
	var named map[string]Section
	if section.is(yaml.MappingNode) {
		named = maps.Collect(section.Members())
	}
	if *section.fault != nil {
		return nil, *section.fault
	}
	names := slices.Collect(maps.Keys(named))
	if len(names) != 1 {
		return nil, section.Errorf("source must name one platform, with its settings below that: %s", known)
	}
	name, settings := names[0], named[names[0]]
	source, ok := byName[name]
	if !ok {
		return nil, settings.Errorf("unknown source %q%s: %s", name, suggest.Hint(name, maps.Keys(byName)), known)
	}
	platform, err := source.open(settings.Decode, dir)
	if err != nil && !errors.As(err, new(*Error)) {
		err = settings.Errorf("%s: %w", name, err)
	}
	return platform, err
}

// ReadLive reads a platform, and returns that cluster with what the file adds: see [File.Over].
func (f *File) ReadLive(ctx context.Context, platform Platform) (*Cluster, error) {
	read, err := platform.Read(ctx)
	if err != nil {
		return nil, err
	}
	live := *read
	live.Resources = make(map[string]Resource)
	maps.Copy(live.Resources, read.Resources)
	mem := live.Resources[Mem]
	mem.Reserve = cmp.Or(mem.Reserve, DefaultReserve)
	live.Resources[Mem] = mem
	return f.Over(&live)
}

// keepFacts undoes what a file has said against what was seen of a cluster, whose
// nodes and VMs are the first of c. The file may hold a node back, and only it can
// tell why one is silent. Where a VM runs is never its to say.
func (c *Cluster) keepFacts(seen *Cluster) error {
	busy := make(map[string]bool)
	for i, was := range seen.VMs {
		vm := &c.VMs[i]
		vm.ID, vm.Node, vm.MovingTo = was.ID, was.Node, was.MovingTo
		if was.State != Stopped || vm.State != Pending { // which asks for it to be started
			vm.State = was.State
		}
		busy[vm.Node] = busy[vm.Node] || vm.State == Running
	}
	for i, was := range seen.Nodes {
		n := &c.Nodes[i]
		switch {
		case was.answers() && n.State == Failed:
			return &Error{Err: fmt.Errorf("%s is declared failed, but it answers, and its VMs could come to run twice: fence it, or take that state out", n.Name)}
		case was.answers() && n.State == Off:
			n.State = Cordoned
			c.Notes = append(c.Notes, n.Name+" is declared off, but it answers, so it counts as cordoned")
		case was.answers() && (n.State == Standby || n.State == Up):
			n.State = was.State
		case was.answers(), n.State == Failed:
		case n.State.Online() || busy[n.Name]:
			n.State = was.State
		case n.State == Standby && (n.Capacity.CPU == 0 || n.Capacity.Mem == 0):
			n.State = Off
			c.Notes = append(c.Notes, n.Name+" is on standby, but takes nothing until the file gives its cpu and mem")
		}
	}
	return nil
}
