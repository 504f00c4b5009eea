package stack

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/reseat-go/reseat/json"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/stack/internal/text"
)

const stateVersion = 1

// envelope is a saved cloud.
type envelope struct {
	Version int            `json:"version"`
	Images  []Image        `json:"images"`
	Flavors []Flavor       `json:"flavors"`
	Model   jsontext.Value `json:"model"`
}

// skipNameChecks spares the envelope a search for repeated keys in the model,
// which would double the time, and which the model's own reader does.
func skipNameChecks() jsontext.Options { return jsontext.AllowDuplicateNames(true) }

func newRegistry() (*json.Registry, error) {
	return json.NewRegistry(
		json.View(racksID, func(f *json.Fields, v *racksView) { v.fields(f) }),
		json.View(cachesID, func(f *json.Fields, v *cachesView) { v.fields(f) }),
	)
}

// Save writes the whole state of the cloud as JSON.
func (c *Cloud) Save(w io.Writer) error {
	registry, err := newRegistry()
	if err != nil {
		return err
	}
	var m bytes.Buffer
	if err := registry.WriteModel(&m, c.model); err != nil {
		return err
	}
	return jsonv2.MarshalEncode(jsontext.NewEncoder(w, skipNameChecks()), envelope{stateVersion, c.images.list, c.flavors.list, m.Bytes()})
}

// Load reads what Save wrote, and checks that it makes sense. Errors give the name of the file.
func Load(file string, r io.Reader) (*Cloud, error) {
	var e envelope
	err := jsonv2.UnmarshalRead(text.Decode(r), &e, skipNameChecks())
	switch {
	case e.Version != 0 && e.Version != stateVersion:
		return nil, fmt.Errorf("%s is a state file of version %d, and this build reads version %d", file, e.Version, stateVersion)
	case err != nil:
		return nil, fmt.Errorf("%s is not a whole state file: %w", file, err)
	case e.Version == 0 || e.Model == nil:
		return nil, fmt.Errorf("%s is not a state file: it needs a version and a model", file)
	}
	c, err := e.open()
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", file, err)
	}
	return c, nil
}

func (e envelope) open() (*Cloud, error) {
	c := New()
	if err := cmp.Or(c.SetImages(e.Images), c.SetFlavors(e.Flavors)); err != nil {
		return nil, err
	}
	registry, err := newRegistry()
	if err != nil {
		return nil, err
	}
	m, err := registry.ReadModel(bytes.NewReader(e.Model))
	if err != nil {
		return nil, fmt.Errorf("within its model: %w", err)
	}
	if want := viewIDs(c.model); !slices.Equal(viewIDs(m), want) {
		return nil, fmt.Errorf("its model must have the views %q", want)
	}
	c.state = stateOf(m)
	for _, check := range []func() error{c.restoreCaches, c.checkMachines, c.checkInstances, c.checkLoads} {
		if err := check(); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func viewIDs(m *model.Model) []string {
	var ids []string
	for _, v := range m.Views() {
		ids = append(ids, v.ID())
	}
	return ids
}

// restoreCaches works out the free space, which is not saved.
func (c *Cloud) restoreCaches() error {
	if !slices.EqualFunc(c.caches.byRack, c.racks.names, func(cache Cache, rack string) bool { return cache.Rack == rack }) {
		return errors.New("the caches are not those of the racks")
	}
	for i, saved := range c.caches.byRack {
		c.caches.byRack[i] = saved.refill(saved.rack(), c.hasImage)
		if len(c.caches.byRack[i].Images) != len(saved.Images) {
			return fmt.Errorf("the cache of rack %q has images that are unknown, repeated or too large", saved.Rack)
		}
	}
	return nil
}

func (c *Cloud) checkMachines() error {
	for n, online := range c.model.Nodes() {
		if !online {
			return fmt.Errorf("machine %q is offline", c.model.NodeName(n))
		}
	}
	return c.Hardware().check()
}

func (c *Cloud) checkInstances() error {
	for vm, p := range c.model.VMs() {
		name, _ := c.instanceNames.Name(vm)
		if err := checkName("instance", name); err != nil {
			return err
		}
		_, hasImage := c.images.byName[c.attribute(vm, imageAttribute)]
		flavor, hasFlavor := c.flavors.byName[c.attribute(vm, flavorAttribute)]
		switch {
		case p.State != model.Running:
			return fmt.Errorf("instance %s is %s", name, p.State)
		case !hasImage || !hasFlavor:
			return fmt.Errorf("instance %s has an unknown image or flavor", name)
		case flavor.amounts() != c.size(vm):
			return fmt.Errorf("instance %s is not the size of its flavor", name)
		}
	}
	return nil
}
