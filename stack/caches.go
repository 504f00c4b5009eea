package stack

import (
	"slices"

	"github.com/reseat-go/reseat/json"
	"github.com/reseat-go/reseat/model"
)

// Cache is the images that a rack keeps at hand.
type Cache struct {
	Rack string `json:"rack"`
	// SizeMB and FreeMB are both Unlimited in a cache that never evicts.
	SizeMB int64 `json:"sizeMB"`
	FreeMB int64 `json:"-"`
	// Images goes from the least recently used to the most.
	Images []Image `json:"images"`
}

func emptyCache(r Rack) Cache { return Cache{Rack: r.Name, SizeMB: r.CacheMB, FreeMB: r.CacheMB} }

func (c *Cache) rack() Rack { return Rack{c.Rack, c.SizeMB} }

func (c *Cache) indexOf(image string) int {
	for i := len(c.Images) - 1; i >= 0; i-- {
		if c.Images[i].Name == image {
			return i
		}
	}
	return -1
}

func (c *Cache) has(image string) bool { return c.indexOf(image) >= 0 }

func (c *Cache) admits(image Image) bool { return image.SizeMB <= c.SizeMB }

// use makes an image the most recently used, and evicts the least recently used
// until it fits. An image larger than the whole cache changes nothing.
func (c *Cache) use(image Image) {
	if i := c.indexOf(image.Name); i >= 0 {
		c.Images = append(slices.Delete(c.Images, i, i+1), image)
		return
	}
	if !c.admits(image) {
		return
	}
	if c.SizeMB != Unlimited {
		evicted := 0
		for c.FreeMB -= image.SizeMB; c.FreeMB < 0; evicted++ {
			c.FreeMB += c.Images[evicted].SizeMB
		}
		c.Images = slices.Delete(c.Images, 0, evicted)
	}
	c.Images = append(c.Images, image)
}

// refill returns a cache for r that has seen those of c's images that keep accepts.
func (c *Cache) refill(r Rack, keep func(Image) bool) Cache {
	fresh := emptyCache(r)
	for _, image := range c.Images {
		if keep(image) {
			fresh.use(image)
		}
	}
	return fresh
}

// cachesView is the view that holds a cache for each rack of the racksView.
type cachesView struct{ byRack []Cache }

const cachesID = "aggiestack.imageCaches"

func (*cachesView) ID() string               { return cachesID }
func (*cachesView) Substitute(_, _ model.VM) {}
func (*cachesView) Informative()             {}

func (v *cachesView) fields(f *json.Fields) { f.Value("racks", &v.byRack) }

func (v *cachesView) Clone() model.View { return &cachesView{v.copies()} }

func (v *cachesView) copies() []Cache {
	caches := slices.Clone(v.byRack)
	for i := range caches {
		caches[i].Images = slices.Clone(caches[i].Images)
	}
	return caches
}

func (v *cachesView) Equal(other model.View) bool {
	o, ok := other.(*cachesView)
	return ok && slices.EqualFunc(v.byRack, o.byRack, func(a, b Cache) bool {
		return a.Rack == b.Rack && a.SizeMB == b.SizeMB && slices.Equal(a.Images, b.Images)
	})
}
