package stack

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestViewsCloneDeeply(t *testing.T) {
	for name, change := range map[string]func(state){
		"racks":  func(s state) { s.racks.of.Set(0, 1) },
		"caches": func(s state) { s.caches.byRack[0].use(Image{Name: "a"}) },
	} {
		s := newState([]Rack{{"east", 1}, {"west", 1}})
		require.NoError(t, s.install(Machine{Name: "m", IP: netip.IPv6Loopback()}, 0))
		s.caches.byRack[0].use(Image{Name: "a"})
		s.caches.byRack[0].use(Image{Name: "b"})

		clone := s.model.Clone()
		assert.True(t, s.model.Equal(clone), name)
		change(stateOf(clone))
		assert.False(t, s.model.Equal(clone), name)
	}
}
