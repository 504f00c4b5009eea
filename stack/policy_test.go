package stack_test

import (
	"cmp"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/reseat-go/reseat/stack"
)

// naive is a cloud as the manual words it: plain lists, with everything worked out anew.
type naive struct {
	hardware  stack.Hardware
	images    map[string]stack.Image
	flavors   map[string]stack.Flavor
	cached    map[string][]string // by rack, least recently used first
	instances []stack.Instance
}

func (n *naive) free(m stack.Machine) stack.Resources {
	for _, in := range n.instances {
		if in.Machine == m.Name {
			m.Resources = minus(m.Resources, n.flavors[in.Flavor].Resources)
		}
	}
	return m.Resources
}

func minus(a, b stack.Resources) stack.Resources {
	return size(a.Mem-b.Mem, a.Disks-b.Disks, a.VCPUs-b.VCPUs)
}

func isNegative(r stack.Resources) bool { return r.Mem < 0 || r.Disks < 0 || r.VCPUs < 0 }

func (n *naive) freeCache(r stack.Rack) int64 {
	for _, image := range n.cached[r.Name] {
		r.CacheMB -= n.images[image].SizeMB
	}
	return r.CacheMB
}

func (n *naive) create(r stack.Request) (stack.Instance, bool) {
	var caching, others []stack.Rack
	for _, rack := range n.hardware.Racks {
		if slices.Contains(n.cached[rack.Name], r.Image) {
			caching = append(caching, rack)
		} else if rack.CacheMB >= n.images[r.Image].SizeMB {
			others = append(others, rack)
		}
	}
	slices.SortStableFunc(others, func(a, b stack.Rack) int { return cmp.Compare(n.freeCache(b), n.freeCache(a)) })
	for _, rack := range slices.Concat(caching, others) {
		for _, m := range n.hardware.Machines {
			if m.Rack != rack.Name || isNegative(minus(n.free(m), n.flavors[r.Flavor].Resources)) {
				continue
			}
			rest := slices.DeleteFunc(n.cached[rack.Name], func(image string) bool { return image == r.Image })
			for n.cached[rack.Name] = append(rest, r.Image); n.freeCache(rack) < 0; {
				n.cached[rack.Name] = n.cached[rack.Name][1:]
			}
			in := stack.Instance{Name: r.Name, Image: r.Image, Flavor: r.Flavor, Machine: m.Name, Rack: m.Rack}
			n.instances = append(n.instances, in)
			return in, true
		}
	}
	return stack.Instance{}, false
}

// twins is a Cloud and a naive one that are told the same things.
type twins struct {
	cloud *stack.Cloud
	naive
	serial int
}

func drawSize(t *rapid.T, least, most int64) stack.Resources {
	amount := rapid.Int64Range(least, most)
	return size(amount.Draw(t, "mem"), amount.Draw(t, "disks"), amount.Draw(t, "vcpus"))
}

const imageCount, flavorCount = 4, 3

func drawTwins(t *rapid.T, mostMachines int) *twins {
	w := &twins{cloud: stack.New(), naive: naive{
		images: map[string]stack.Image{}, flavors: map[string]stack.Flavor{}, cached: map[string][]string{},
	}}
	var images []stack.Image
	for i := range imageCount {
		image := stack.Image{Name: fmt.Sprint("i", i), SizeMB: rapid.Int64Range(0, 5).Draw(t, "image size"), Path: "/"}
		images, w.images[image.Name] = append(images, image), image
	}
	var flavors []stack.Flavor
	for i := range flavorCount {
		flavor := stack.Flavor{Name: fmt.Sprint("f", i), Resources: drawSize(t, 0, 4)}
		flavors, w.flavors[flavor.Name] = append(flavors, flavor), flavor
	}
	for i := range rapid.IntRange(1, 4).Draw(t, "racks") {
		rack := stack.Rack{Name: fmt.Sprint("r", i), CacheMB: rapid.Int64Range(2, 9).Draw(t, "cache size")}
		w.hardware.Racks = append(w.hardware.Racks, rack)
	}
	for range rapid.IntRange(1, mostMachines).Draw(t, "machines") {
		w.drawMachine(t)
	}
	require.NoError(t, w.cloud.SetHardware(w.hardware))
	require.NoError(t, w.cloud.SetImages(images))
	require.NoError(t, w.cloud.SetFlavors(flavors))
	return w
}

func (w *twins) newName() string {
	w.serial++
	return fmt.Sprint("n", w.serial)
}

func (w *twins) drawMachine(t *rapid.T) stack.Machine {
	m := machine(w.newName(), rapid.SampledFrom(w.hardware.Racks).Draw(t, "rack").Name, drawSize(t, 3, 9))
	w.hardware.Machines = append(w.hardware.Machines, m)
	return m
}

func (w *twins) drawRequest(t *rapid.T) stack.Request {
	return stack.Request{
		Name:   w.newName(),
		Image:  fmt.Sprint("i", rapid.IntRange(0, imageCount-1).Draw(t, "image")),
		Flavor: fmt.Sprint("f", rapid.IntRange(0, flavorCount-1).Draw(t, "flavor")),
	}
}

func (w *twins) createBoth(t *rapid.T) {
	r := w.drawRequest(t)
	want, served := w.create(r)
	got, err := w.cloud.Create(r)
	if served {
		require.NoError(t, err)
	} else {
		require.ErrorIs(t, err, stack.ErrNotEnough)
	}
	require.Equal(t, want, got)
}

func (w *twins) deleteBoth(t *rapid.T) {
	if len(w.instances) > 0 {
		i := rapid.IntRange(0, len(w.instances)-1).Draw(t, "instance")
		require.NoError(t, w.cloud.Delete(w.instances[i].Name))
		w.instances = slices.Delete(w.instances, i, i+1)
	}
}

func (w *twins) check(t *rapid.T) {
	require.Equal(t, w.hardware, w.cloud.Hardware())
	require.Equal(t, append([]stack.Instance{}, w.instances...), w.cloud.Instances())
	for i, m := range w.cloud.Free() {
		require.Equal(t, w.free(w.hardware.Machines[i]), m.Resources)
	}
	for i, cache := range w.cloud.Caches() {
		var names []string
		for _, image := range cache.Images {
			names = append(names, image.Name)
		}
		require.Equal(t, w.cached[cache.Rack], names)
		require.Equal(t, w.freeCache(w.hardware.Racks[i]), cache.FreeMB)
	}
}

func TestPolicyMatchesNaiveModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := drawTwins(t, 8)
		t.Repeat(map[string]func(*rapid.T){
			"":       w.check,
			"create": w.createBoth,
			"create several": func(t *rapid.T) {
				for range 4 {
					w.createBoth(t)
				}
			},
			"delete":        w.deleteBoth,
			"add a machine": func(t *rapid.T) { require.NoError(t, w.cloud.AddMachine(w.drawMachine(t))) },
			"save and load": func(t *rapid.T) { w.cloud = reloaded(t, w.cloud) },
			"reorder the hardware": func(t *rapid.T) {
				w.hardware.Racks = rapid.Permutation(w.hardware.Racks).Draw(t, "racks")
				w.hardware.Machines = rapid.Permutation(w.hardware.Machines).Draw(t, "machines")
				require.NoError(t, w.cloud.SetHardware(w.hardware))
			},
		})
	})
}
