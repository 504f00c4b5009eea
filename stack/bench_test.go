package stack_test

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/stack"
)

// scale is a cloud of racks of 40 machines, which ten creates for each machine fill to about 85%.
type scale struct{ machines, images int }

func scales() []scale { return []scale{{200, 5}, {10_000, 5}, {10_000, 100}} }

func (s scale) String() string { return fmt.Sprintf("%d-machines-%d-images", s.machines, s.images) }

func (s scale) hardware() string {
	var text strings.Builder
	fmt.Fprintln(&text, s.machines/40)
	for r := range s.machines / 40 {
		fmt.Fprintf(&text, "r%d 8192\n", r)
	}
	fmt.Fprintln(&text, s.machines)
	for m := range s.machines {
		fmt.Fprintf(&text, "m%d r%d 10.0.%d.%d 80 32 48\n", m, m/40, m/40, m%40)
	}
	return text.String()
}

func (s scale) empty(b *testing.B) *stack.Cloud {
	images := fmt.Sprintln(s.images)
	for i := range s.images {
		images += fmt.Sprintf("i%d %d /i\n", i, 300+i*977%2500)
	}
	return cloudOf(b, s.hardware(), images, "4\nf0 1 1 1\nf1 2 1 2\nf2 8 2 4\nf3 16 4 8")
}

func (s scale) requests() []stack.Request {
	random := rand.New(rand.NewPCG(1, 2))
	requests := make([]stack.Request, 10*s.machines)
	for i := range requests {
		requests[i] = stack.Request{
			Name: fmt.Sprint("vm", i), Image: fmt.Sprint("i", random.IntN(s.images)), Flavor: fmt.Sprint("f", random.IntN(4)),
		}
	}
	return requests
}

func fill(b *testing.B, c *stack.Cloud, requests []stack.Request) *stack.Cloud {
	for _, r := range requests {
		if _, err := c.Create(r); err != nil {
			b.Fatal(err)
		}
	}
	return c
}

func forFullClouds(b *testing.B, run func(*testing.B, *stack.Cloud)) {
	for _, s := range scales() {
		b.Run(s.String(), func(b *testing.B) { run(b, fill(b, s.empty(b), s.requests())) })
	}
}

// BenchmarkCreates configures a cloud and fills it. The goal for 100,000 creates on 10,000 machines is 2 s.
func BenchmarkCreates(b *testing.B) {
	for _, s := range scales() {
		b.Run(s.String(), func(b *testing.B) {
			requests := s.requests()
			for b.Loop() {
				fill(b, s.empty(b), requests)
			}
		})
	}
}

// BenchmarkEvacuate plans and applies the evacuation of a full rack. The goal on 10,000 machines is 100 ms.
func BenchmarkEvacuate(b *testing.B) {
	for _, s := range []scale{{400, 5}, {10_000, 5}, {10_000, 100}} {
		b.Run(s.String(), func(b *testing.B) {
			requests := s.requests()
			for b.Loop() {
				b.StopTimer()
				c := fill(b, s.empty(b), requests)
				b.StartTimer()
				change, err := c.PlanDrain(b.Context(), stack.Drain{Rack: "r0"})
				require.NoError(b, err)
				require.NoError(b, c.Apply(change))
				b.ReportMetric(float64(change.Migrations()), "migrations")
			}
		})
	}
}

// BenchmarkMakeRoom lets in an instance as large as a machine, when every machine has a guest.
func BenchmarkMakeRoom(b *testing.B) {
	for _, s := range scales()[:2] {
		b.Run(s.String(), func(b *testing.B) {
			c := s.empty(b)
			require.NoError(b, c.SetFlavors(append(c.Flavors(), stack.Flavor{Name: "whole", Resources: size(80, 32, 48)})))
			fill(b, c, s.requests())
			for i := 0; i < 10*s.machines; i += 5 {
				require.NoError(b, c.Delete(fmt.Sprint("vm", i)))
			}
			for i := 0; ; i++ {
				if _, err := c.Create(stack.Request{Name: fmt.Sprint("whole", i), Image: "i0", Flavor: "whole"}); err != nil {
					break
				}
			}
			for b.Loop() {
				ctx, cancel := context.WithTimeout(b.Context(), 10*time.Second)
				change, err := c.PlanRoom(ctx, stack.Request{Name: "new", Image: "i0", Flavor: "whole"})
				cancel()
				require.NoError(b, err)
				b.ReportMetric(float64(change.Migrations()), "migrations")
			}
		})
	}
}

func BenchmarkDeleteAndCreate(b *testing.B) {
	forFullClouds(b, func(b *testing.B, c *stack.Cloud) {
		instances := c.Instances()
		for i := 0; b.Loop(); i++ {
			in := instances[i*7919%len(instances)]
			require.NoError(b, c.Delete(in.Name))
			fill(b, c, []stack.Request{{Name: in.Name, Image: in.Image, Flavor: in.Flavor}})
		}
	})
}

func BenchmarkSave(b *testing.B) {
	forFullClouds(b, func(b *testing.B, c *stack.Cloud) {
		var text bytes.Buffer
		for b.Loop() {
			text.Reset()
			require.NoError(b, c.Save(&text))
		}
	})
}

func BenchmarkLoad(b *testing.B) {
	forFullClouds(b, func(b *testing.B, c *stack.Cloud) {
		text := saved(b, c)
		for b.Loop() {
			_, err := stack.Load("f", strings.NewReader(text))
			require.NoError(b, err)
		}
	})
}
