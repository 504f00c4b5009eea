package view

import (
	"errors"
	"fmt"
	"math"

	"github.com/reseat-go/reseat/model"
)

// ErrNoMemUsed is why a VM without the attribute memUsed cannot cross a limited route.
var ErrNoMemUsed = errors.New("no attribute memUsed, which a migration over the network needs")

// Memory is what decides how long a VM takes to migrate.
type Memory struct {
	Used             float64 // MB; attribute memUsed
	HotDirtySize     float64 // MB that are rewritten all the time; 5 by default
	HotDirtyDuration float64 // seconds in which they are; 2 by default
	ColdDirtyRate    float64 // MB/s at which the rest is; 0 by default
}

func memoryAttributes() [4]string {
	return [...]string{"memUsed", "hotDirtySize", "hotDirtyDuration", "coldDirtyRate"}
}

// MemoryOf reads a VM's Memory from its attributes.
func MemoryOf(m *model.Model, vm model.VM) (Memory, error) {
	numbers := [...]float64{-1, 5, 2, 0}
	for i, name := range memoryAttributes() {
		value := m.VMAttributes().Get(vm, name)
		if number, ok := value.Float(); ok && number >= 0 && number <= float64(MaxAmount) {
			numbers[i] = number
		} else if value.Kind() != model.Unset {
			return Memory{}, model.BadAttribute(m, vm, name, fmt.Sprint("a number between 0 and ", MaxAmount))
		}
	}
	if numbers[0] < 0 {
		return Memory{}, fmt.Errorf("%s has %w", m.VMName(vm), ErrNoMemUsed)
	}
	return Memory{numbers[0], numbers[1], numbers[2], numbers[3]}, nil
}

func validateMemory(m *model.Model) error {
	for _, name := range memoryAttributes() {
		if vm, found := m.VMAttributes().Outlier(name, 0, float64(MaxAmount), model.IntKind, model.FloatKind); found {
			_, err := MemoryOf(m, vm)
			return err
		}
	}
	return nil
}

// TransferTime returns the seconds that a live migration takes at a bandwidth in
// Mbit/s. It reports false if the VM dirties its memory as fast as it is sent,
// or so nearly that the time passes 2^31 seconds.
func (mem Memory) TransferTime(bandwidth int64) (seconds int, ok bool) {
	if bandwidth >= Unlimited {
		return 1, true
	}
	const bitsPerByte = 9 // with the protocols' overhead
	rate, hotRate := float64(bandwidth)/bitsPerByte, 0.0
	if mem.HotDirtyDuration > 0 {
		hotRate = mem.HotDirtySize / mem.HotDirtyDuration
	}
	if mem.ColdDirtyRate >= rate || hotRate >= rate {
		return 0, false
	}
	total := mem.Used / rate
	if total > mem.HotDirtyDuration {
		// The conversion forbids a fused multiply-add, which would round otherwise on some processors.
		dirtied := mem.HotDirtySize + float64((total-mem.HotDirtyDuration)*mem.ColdDirtyRate)
		total += dirtied/(rate-mem.ColdDirtyRate) + mem.HotDirtySize/rate*hotRate/(rate-hotRate)
	} else {
		total += total * hotRate / (rate - hotRate)
	}
	if rounded := math.Floor(total + 0.5); rounded <= math.MaxInt32 {
		return max(1, int(rounded)), true
	}
	return 0, false
}
