package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"

	"github.com/reseat-go/reseat/model"
)

// contest is one instance, in the order of its model file.
type contest struct {
	resources []resource
	machines  []machine
	services  []service
	processes []process
	balances  []balance
	// These weigh the costs of moves: by process, for the service that moves most, and by distance.
	processWeight, serviceWeight, distanceWeight int64
}

type resource struct {
	// A process that moves takes a transient resource on both its machines.
	transient bool
	// weight is paid for each unit past a machine's safety capacity.
	weight int64
}

type machine struct {
	neighbourhood, location int
	capacity, safety        []int64 // by resource
	distance                []uint8 // by machine
}

type service struct {
	processes []model.VM
	locations int   // the fewest that it may span
	needs     []int // the services that must be in each of its neighbourhoods
}

type process struct {
	service   int
	sizes     []int64 // by resource
	movePrice int64
	source    model.Node
}

// A balance wants ratio units of resource b free for each free unit of a.
type balance struct {
	a, b          int
	ratio, weight int64
}

// numbers reads whole numbers. After a fault they are all 0.
type numbers struct {
	*bufio.Scanner
	err error
}

func newNumbers(r io.Reader) *numbers {
	n := &numbers{Scanner: bufio.NewScanner(r)}
	n.Split(bufio.ScanWords)
	return n
}

func (n *numbers) below(limit int) int {
	if n.err == nil && !n.Scan() {
		n.err = cmp.Or(n.Err(), errors.New("it ends too early"))
	}
	if n.err != nil {
		return 0
	}
	value, err := strconv.Atoi(string(n.Bytes()))
	if err != nil || value < 0 || value >= limit {
		n.err = fmt.Errorf("expected a whole number below %d, found %.20q", limit, n.Text())
		return 0
	}
	return value
}

// end finds fault with anything that is left.
func (n *numbers) end() error {
	if n.err == nil && n.Scan() {
		return fmt.Errorf("expected its end, found %.20q", n.Text())
	}
	return cmp.Or(n.err, n.Err())
}

func (n *numbers) count() int    { return n.below(1 << 20) }
func (n *numbers) amount() int64 { return int64(n.below(math.MaxInt32)) }

func list[T any](count int, read func() T) []T {
	items := make([]T, count)
	for i := range items {
		items[i] = read()
	}
	return items
}

func readFiles(modelPath, assignmentPath string) (*contest, error) {
	modelFile, modelErr := os.Open(modelPath)
	assignment, assignmentErr := os.Open(assignmentPath)
	defer func() { _, _ = modelFile.Close(), assignment.Close() }() // they were only read
	if err := cmp.Or(modelErr, assignmentErr); err != nil {
		return nil, err
	}
	return read(modelFile, assignment)
}

func read(modelFile, assignment io.Reader) (*contest, error) {
	c, in, sources := new(contest), newNumbers(modelFile), newNumbers(assignment)
	c.resources = list(in.count(), func() resource { return resource{in.below(2) == 1, in.amount()} })
	width, machines := len(c.resources), in.count()
	c.machines = list(machines, func() machine {
		if in.err != nil {
			return machine{} // a false count must not take its square in memory
		}
		return machine{in.count(), in.count(), list(width, in.amount), list(width, in.amount), list(machines, func() uint8 { return uint8(in.below(256)) })}
	})
	services := in.count()
	c.services = list(services, func() service {
		return service{locations: in.count(), needs: list(in.count(), func() int { return in.below(services) })}
	})
	c.processes = list(in.count(), func() process {
		return process{in.below(services), list(width, in.amount), in.amount(), model.Node(sources.below(machines))}
	})
	c.balances = list(in.count(), func() balance { return balance{in.below(width), in.below(width), in.amount(), in.amount()} })
	c.processWeight, c.serviceWeight, c.distanceWeight = in.amount(), in.amount(), in.amount()
	if err := in.end(); err != nil {
		return nil, fmt.Errorf("the model: %w", err)
	}
	if err := sources.end(); err != nil {
		return nil, fmt.Errorf("the assignment: %w", err)
	}
	for vm, p := range c.processes {
		c.services[p.service].processes = append(c.services[p.service].processes, model.VM(vm))
	}
	return c, nil
}

// movePrice is what it costs to take a process to another machine.
func (c *contest) movePrice(vm model.VM, from, to model.Node) int64 {
	return c.processWeight*c.processes[vm].movePrice + c.distanceWeight*int64(c.machines[from].distance[to])
}
