package libvirt

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	virt "github.com/digitalocean/go-libvirt"
	"golang.org/x/sync/errgroup"

	"github.com/reseat-go/reseat/cluster"
)

const (
	// readTimeout is how long a host has to tell of all its guests.
	readTimeout = 2 * time.Minute
	// hostsAtOnce bounds the connections, each of which may be an ssh process.
	hostsAtOnce = 64
	// samplePeriod is the least time over which a guest's use of CPU is measured.
	samplePeriod = 500 * time.Millisecond
)

// survey is what one host told.
type survey struct {
	node   cluster.Node
	guests []guest
	fault  error // why it is unreachable
}

// guest is a domain as one host has it. One that migrates is on two.
type guest struct {
	cluster.VM
	domain   virt.Domain
	leaving  bool // its host is sending it away
	arriving bool // it waits for the rest of its memory
	cpuTime  time.Duration
	// lostAutostart is set if it came here in a run that was killed, and not resumed.
	lostAutostart bool
}

// Read implements [cluster.Platform]. With nodes named, it does not measure usage
// or ask what can migrate.
func (p *Platform) Read(ctx context.Context, nodes ...string) (*cluster.Cluster, error) {
	thorough := len(nodes) == 0
	if thorough {
		nodes = p.names()
	}
	surveys := make([]survey, len(nodes))
	var readers errgroup.Group
	readers.SetLimit(hostsAtOnce)
	for i, name := range nodes {
		readers.Go(func() error {
			h, err := p.host(name)
			if err != nil {
				return err
			}
			s, err := h.survey(ctx, thorough)
			if isDenial(err) {
				return fmt.Errorf("%s: the user's rights are too narrow to read every guest: %w", name, err)
			}
			if err != nil {
				s = survey{node: cluster.Node{Name: name, State: cluster.Unreachable}, fault: err}
			}
			surveys[i] = s
			return context.Cause(ctx)
		})
	}
	if err := readers.Wait(); err != nil {
		return nil, err
	}
	if err := requireAnswer(surveys); thorough && err != nil {
		return nil, err
	}
	return assemble(surveys), nil
}

func (p *Platform) host(name string) (host, error) {
	h, ok := p.hosts[name]
	if !ok {
		return h, fmt.Errorf("%s is not one of the libvirt hosts", name)
	}
	return h, nil
}

// requireAnswer refuses a cluster of which nothing is known.
func requireAnswer(surveys []survey) error {
	faults := []error{errors.New("no host can be reached")}
	for _, s := range surveys {
		if s.fault == nil {
			return nil
		}
		faults = append(faults, fmt.Errorf("  %s: %w", s.node.Name, s.fault))
	}
	return errors.Join(faults...)
}

func (h host) survey(ctx context.Context, thorough bool) (s survey, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, readTimeout, fmt.Errorf("it had not answered after %v", readTimeout))
	defer cancel()
	defer func() {
		if err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
	}()
	conn, err := h.connect(ctx)
	if err != nil {
		return s, err
	}
	defer conn.close()
	_, kibibytes, cpus, _, _, _, _, _, err := conn.NodeGetInfo()
	if err != nil {
		return s, err
	}
	s.node = cluster.Node{Name: h.name, Capacity: cluster.Size{CPU: int64(cpus), Mem: int64(kibibytes) * cluster.KiB}}
	sampled := time.Now()
	if s.guests, err = conn.guests(h.name); err != nil || !thorough {
		return s, err
	}
	for i := range s.guests {
		if err := h.examine(conn, &s.guests[i]); err != nil {
			return s, err
		}
	}
	return s, conn.measureCPU(s.guests, sampled)
}

// examine asks what only a reading of the whole cluster needs to know of a guest.
func (h host) examine(conn *connection, g *guest) (err error) {
	if g.State != cluster.Running || g.Pinned || g.leaving || g.arriving {
		return nil
	}
	if g.lostAutostart, err = conn.hasLostAutostart(g.domain, h.name); err != nil {
		return err
	}
	return conn.pinIfBound(g, h.sharedDevices)
}

// stats never waits for a guest that is busy: what it asks for needs no word with QEMU.
func (c *connection) stats(types virt.DomainStatsTypes) (map[virt.UUID]parameters, error) {
	records, err := c.ConnectGetAllDomainStats(nil, uint32(types), uint32(virt.ConnectGetAllDomainsStatsNowait))
	stats := make(map[virt.UUID]parameters, len(records))
	for _, r := range records {
		stats[r.Dom.UUID] = r.Params
	}
	return stats, err
}

func (c *connection) guests(node string) ([]guest, error) {
	domains, _, err := c.ConnectListAllDomains(1, 0)
	if err != nil {
		return nil, err
	}
	stats, err := c.stats(virt.DomainStatsState | virt.DomainStatsCPUTotal | virt.DomainStatsBalloon | virt.DomainStatsVCPU)
	if err != nil {
		return nil, err
	}
	guests := make([]guest, 0, len(domains))
	for _, domain := range domains {
		g, err := c.guest(node, domain, stats[domain.UUID])
		switch {
		case virt.IsNotFound(err): // it has left since the list was made
		case err != nil:
			return nil, fmt.Errorf("reading %s: %w", domain.Name, err)
		default:
			guests = append(guests, g)
		}
	}
	return guests, nil
}

func (c *connection) guest(node string, domain virt.Domain, stats parameters) (guest, error) {
	g := guest{domain: domain, VM: cluster.VM{Name: domain.Name, ID: formatUUID(domain.UUID), Node: node}}
	state, _ := stats.number(virt.DomainStatsStateState)
	kibibytes, _ := stats.number(virt.DomainStatsBalloonMaximum) // a balloon may deflate at any time
	cpus, _ := stats.number(virt.DomainStatsVCPUCurrent)
	if kibibytes == 0 || cpus == 0 {
		// The statistics leave out, in silence, a guest that the user may list but not read.
		s, maximum, _, count, _, err := c.DomainGetInfo(domain)
		if err != nil {
			return g, err
		}
		state, kibibytes, cpus = int64(s), int64(maximum), int64(count)
	}
	g.Size = cluster.Size{CPU: cpus, Mem: kibibytes * cluster.KiB}
	switch virt.DomainState(state) {
	case virt.DomainShutoff:
		g.State = cluster.Stopped
		return g, nil
	case virt.DomainRunning, virt.DomainBlocked:
	default: // it still holds its memory
		g.Paused = true
		g.pin("it is paused")
	}
	if resident, ok := stats.number(virt.DomainStatsBalloonRss); ok {
		g.Usage = map[string]float64{cluster.Mem: float64(resident * cluster.KiB)}
	}
	nanoseconds, _ := stats.number(virt.DomainStatsCPUTime)
	g.cpuTime = time.Duration(nanoseconds)
	return g, c.readJob(&g)
}

// readJob finds out whether the daemon is migrating a guest, or otherwise busy with it.
func (c *connection) readJob(g *guest) error {
	kind, job, err := c.DomainGetJobStats(g.domain, 0)
	switch {
	case hasCode(err, virt.ErrOperationUnsupported): // only the source has a migration's figures
		g.arriving = true
		return nil
	case hasCode(err, virt.ErrOperationInvalid): // it has stopped since
		g.State, g.Paused, g.arriving = cluster.Stopped, false, false
		return nil
	case hasCode(err, virt.ErrOperationTimeout):
		g.pin("it does not answer libvirt")
		return nil
	case err != nil:
		return err
	}
	operation, _ := parameters(job).number(virt.DomainJobOperationStr)
	g.leaving = virt.DomainJobOperation(operation) == virt.DomainJobOperationStrMigrationOut
	g.arriving = virt.DomainJobOperation(operation) == virt.DomainJobOperationStrMigrationIn
	if virt.DomainJobType(kind) != virt.DomainJobNone && !g.leaving && !g.arriving {
		g.pin("libvirt is busy with it, as for a backup")
	}
	return nil
}

func (g *guest) pin(reason string) { g.Pinned, g.PinReason = true, reason }

// measureCPU compares the guests' CPU times with those that were read at an earlier instant.
func (c *connection) measureCPU(guests []guest, sampled time.Time) error {
	if !slices.ContainsFunc(guests, func(g guest) bool { return g.cpuTime > 0 }) {
		return nil
	}
	time.Sleep(samplePeriod - time.Since(sampled))
	elapsed := time.Since(sampled)
	stats, err := c.stats(virt.DomainStatsCPUTotal)
	for i := range guests {
		g := &guests[i]
		nanoseconds, _ := stats[g.domain.UUID].number(virt.DomainStatsCPUTime)
		used := time.Duration(nanoseconds) - g.cpuTime
		if g.cpuTime == 0 || used < 0 {
			continue
		}
		if g.Usage == nil {
			g.Usage = make(map[string]float64)
		}
		g.Usage[cluster.CPU] = math.Round(100*used.Seconds()/elapsed.Seconds()) / 100
	}
	return err
}

func formatUUID(u virt.UUID) string {
	return fmt.Sprintf("%x-%x-%x-%x-%x", u[:4], u[4:6], u[6:8], u[8:10], u[10:])
}
