package stack

import (
	"errors"
	"fmt"
	"strings"

	"github.com/reseat-go/reseat/internal/english"
	"github.com/reseat-go/reseat/model"
)

// ErrNotEnough is wrapped by the error of a Create that no rack serves.
var ErrNotEnough = errors.New("not enough resources")

// Request asks for an instance.
type Request struct{ Name, Image, Flavor string }

// order is a Request that has been checked.
type order struct {
	name   string
	image  Image
	flavor Flavor
}

// Create starts an instance. It tries the racks that cache the image, in
// configured order; then the others whose cache could hold it, by most free
// cache space, with ties in configured order. Within a rack it takes the first
// machine that fits, and only then does that rack's cache change.
func (c *Cloud) Create(r Request) (Instance, error) {
	o, err := c.accept(r)
	if err != nil {
		return Instance{}, err
	}
	host := c.choose(o)
	if host == model.NoNode {
		return Instance{}, c.shortage(o)
	}
	vm := c.model.NewVM()
	if err := c.start(vm, o, host); err != nil {
		return Instance{}, err
	}
	return c.instance(vm), nil
}

// Delete destroys an instance. Its image stays in the cache.
func (c *Cloud) Delete(name string) error {
	vm, ok := c.instanceNames.Lookup(name)
	if !ok {
		return fmt.Errorf("there is no instance %q", name)
	}
	c.changed(c.model.Host(vm))
	c.model.Kill(vm)
	c.instanceNames.Remove(vm)
	c.label(vm, model.Value{}, model.Value{}, Resources{})
	return nil
}

func (c *Cloud) accept(r Request) (order, error) {
	if err := checkName("instance", r.Name); err != nil {
		return order{}, err
	}
	if _, taken := c.instanceNames.Lookup(r.Name); taken {
		return order{}, fmt.Errorf("instance %s already exists", r.Name)
	}
	image, err := c.images.find("image", r.Image)
	if err != nil {
		return order{}, err
	}
	flavor, err := c.flavors.find("flavor", r.Flavor)
	return order{r.Name, image, flavor}, err
}

// choose applies the policy in one pass over the racks, and returns NoNode if none serves.
func (c *Cloud) choose(o order) model.Node {
	s := c.searchFor(o.flavor.Resources)
	best, mostFree := model.NoNode, int64(-1)
	for rack := range s.racks() {
		cache := &c.caches.byRack[rack]
		cached := cache.has(o.image.Name)
		if !cached && (cache.FreeMB <= mostFree || !cache.admits(o.image)) {
			continue
		}
		if host := s.firstFit(rack); host != model.NoNode {
			if cached {
				return host
			}
			best, mostFree = host, cache.FreeMB
		}
	}
	return best
}

// shortage says why choose finds nothing.
func (c *Cloud) shortage(o order) error {
	s := c.searchFor(o.flavor.Resources)
	var byLack [1 << resourceCount]int
	smallCache := 0
	for rack := range c.caches.byRack {
		if !c.caches.byRack[rack].admits(o.image) {
			smallCache += len(s.lacksIn(rack))
			continue
		}
		s.firstFit(rack) // so that every machine has been asked
		for _, lack := range s.lacksIn(rack) {
			byLack[lack]++
		}
	}
	var causes []string
	for lack, machines := range byLack {
		if machines > 0 {
			causes = append(causes, fmt.Sprintf("short of %s on %s", Lack(lack), english.Count(machines, "machine")))
		}
	}
	if smallCache > 0 {
		causes = append(causes, fmt.Sprintf("image cache smaller than %s (%d MB) for %s",
			o.image.Name, o.image.SizeMB, english.Count(smallCache, "machine")))
	}
	if len(causes) == 0 {
		causes = []string{"there are no machines"}
	}
	return fmt.Errorf("%w for %s (%s): %s", ErrNotEnough, o.name, o.flavor.Resources, strings.Join(causes, "; "))
}

// start runs a new instance on a machine that has room for it.
func (c *Cloud) start(vm model.VM, o order, host model.Node) error {
	if err := c.describe(vm, o); err != nil {
		return err
	}
	c.arrive(vm, o.image, host)
	return nil
}

// describe records all that is known of an instance but its host.
func (s *state) describe(vm model.VM, o order) error {
	if err := s.instanceNames.Set(vm, o.name); err != nil {
		return err
	}
	s.label(vm, model.String(o.image.Name), model.String(o.flavor.Name), o.flavor.Resources)
	return nil
}

func (s *state) label(vm model.VM, image, flavor model.Value, size Resources) {
	s.model.VMAttributes().Set(vm, imageAttribute, image)
	s.model.VMAttributes().Set(vm, flavorAttribute, flavor)
	for i, amount := range size.amounts() {
		s.resources[i].SetConsumption(vm, amount)
	}
}

// arrive puts an instance on a machine, whose rack needs the image for it.
func (c *Cloud) arrive(vm model.VM, image Image, host model.Node) {
	c.model.SetRunning(vm, host)
	c.caches.byRack[c.racks.of.At(host)].use(image)
	c.changed(host)
}
