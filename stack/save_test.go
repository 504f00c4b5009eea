package stack_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/stack"
)

// snapshot is all that can be seen of a cloud.
type snapshot struct {
	Hardware  stack.Hardware
	Free      []stack.Machine
	Images    []stack.Image
	Flavors   []stack.Flavor
	Instances []stack.Instance
	Caches    []stack.Cache
}

func snapshotOf(c *stack.Cloud) snapshot {
	// Appending to nil makes an empty list equal to none.
	return snapshot{
		c.Hardware(), c.Free(), append([]stack.Image(nil), c.Images()...), append([]stack.Flavor(nil), c.Flavors()...),
		c.Instances(), append([]stack.Cache(nil), c.Caches()...),
	}
}

func saved(t require.TestingT, c *stack.Cloud) string {
	var text strings.Builder
	require.NoError(t, c.Save(&text))
	return text.String()
}

func reloaded(t require.TestingT, c *stack.Cloud) *stack.Cloud {
	loaded, err := stack.Load("f", strings.NewReader(saved(t, c)))
	require.NoError(t, err)
	return loaded
}

func cloudOf(t require.TestingT, hardware, images, flavors string) *stack.Cloud {
	c := stack.New()
	h, err := stack.ReadHardware("hardware", strings.NewReader(hardware))
	require.NoError(t, err)
	require.NoError(t, c.SetHardware(h))
	i, err := stack.ReadImages("images", strings.NewReader(images))
	require.NoError(t, err)
	require.NoError(t, c.SetImages(i))
	f, err := stack.ReadFlavors("flavors", strings.NewReader(flavors))
	require.NoError(t, err)
	require.NoError(t, c.SetFlavors(f))
	return c
}

func smallCloud(t require.TestingT) *stack.Cloud {
	c := cloudOf(t, hardwareText, imagesText, flavorsText)
	_, err := c.Create(stack.Request{Name: "web", Image: "debian", Flavor: "small"})
	require.NoError(t, err)
	return c
}

func TestLoadRestoresWhatWasSaved(t *testing.T) {
	for _, c := range []*stack.Cloud{stack.New(), smallCloud(t)} {
		assert.Equal(t, snapshotOf(c), snapshotOf(reloaded(t, c)))
		assert.Equal(t, saved(t, c), saved(t, reloaded(t, c)))
	}
}

func TestLoadRefusesDamage(t *testing.T) {
	good := saved(t, smallCloud(t))
	for _, test := range []struct{ old, new, want string }{
		{good, "", "f is not a whole state file"},
		{good, good[:len(good)/2], "f is not a whole state file"},
		{good, "{}", "f is not a state file"},
		{`"version":1,"images":[`, `"version":2,"images":7,"x":[`, "f is a state file of version 2, and this build reads version 1"},
		{`"name":"small"`, `"name":"tiny"`, "instance web has an unknown image or flavor"},
		{`"mem":1,`, `"mem":2,`, "instance web is not the size of its flavor"},
		{`"mem":1,`, `"mem":-1,`, "mem is -1"},
		{`"sizeMB":100`, `"sizeMB":10`, `the cache of rack "east" has images that are unknown, repeated or too large`},
		{`"rack":"east"`, `"rack":"north"`, "the caches are not those of the racks"},
		{`"names":["east","west"]`, `"names":["east"]`, "w1 is in no rack"},
		{`"vcpus","def`, `"cores","def`, "its model must have the views"},
		{`"10.0.0.1"`, `"nowhere"`, "machine e1 has no valid IP address"},
		{`"web"`, `"\u001b"`, "unprintable"},
	} {
		require.Contains(t, good, test.old)
		_, err := stack.Load("f", strings.NewReader(strings.Replace(good, test.old, test.new, 1)))
		assert.ErrorContains(t, err, test.want)
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(saved(f, stack.New()))
	f.Add(saved(f, smallCloud(f)))
	f.Fuzz(func(t *testing.T, text string) {
		c, err := stack.Load("f", strings.NewReader(text))
		if err != nil {
			assert.Regexp(t, "^f is ", err.Error())
			return
		}
		if _, err := c.Create(stack.Request{Name: "new", Image: "alpine", Flavor: "small"}); err == nil {
			require.NoError(t, c.Delete("new"))
		}
		assert.Equal(t, snapshotOf(c), snapshotOf(reloaded(t, c)))
	})
}
