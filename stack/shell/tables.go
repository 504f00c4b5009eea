package shell

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/reseat-go/reseat/stack"
)

// show makes a command of a listing.
func show(list func(io.Writer, *stack.Cloud) error) action {
	return func(_ context.Context, s *session, _ arguments, out io.Writer) error { return list(out, s.cloud) }
}

// writeTable aligns a header and a row for each item. Cells are parted by tabs.
func writeTable[T any](out io.Writer, header string, items []T, row func(T) string) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, header)
	for _, item := range items {
		fmt.Fprintln(w, row(item))
	}
	return w.Flush()
}

func cells(values ...string) string { return strings.Join(values, "\t") }

func sizeCells(r stack.Resources) string { return fmt.Sprintf("%d\t%d\t%d", r.Mem, r.Disks, r.VCPUs) }

func megabytes(n int64) string {
	if n == stack.Unlimited {
		return "unlimited"
	}
	return strconv.FormatInt(n, 10)
}

func machineRow(m stack.Machine) string {
	return cells(m.Name, m.Rack, m.IP.String(), sizeCells(m.Resources))
}

func hardwareTables(out io.Writer, c *stack.Cloud) error {
	h := c.Hardware()
	err := writeTable(out, "RACK\tCACHE-MB", h.Racks, func(r stack.Rack) string { return cells(r.Name, megabytes(r.CacheMB)) })
	if err != nil {
		return err
	}
	fmt.Fprintln(out)
	return writeTable(out, "MACHINE\tRACK\tIP\tMEM\tDISKS\tVCPUS", h.Machines, machineRow)
}

func imageTable(out io.Writer, c *stack.Cloud) error {
	return writeTable(out, "IMAGE\tSIZE-MB\tPATH", c.Images(), func(image stack.Image) string {
		return cells(image.Name, megabytes(image.SizeMB), image.Path)
	})
}

func flavorTable(out io.Writer, c *stack.Cloud) error {
	return writeTable(out, "FLAVOR\tMEM\tDISKS\tVCPUS", c.Flavors(), func(f stack.Flavor) string {
		return cells(f.Name, sizeCells(f.Resources))
	})
}

func allTables(out io.Writer, c *stack.Cloud) error {
	for i, list := range []func(io.Writer, *stack.Cloud) error{hardwareTables, imageTable, flavorTable} {
		if i > 0 {
			fmt.Fprintln(out)
		}
		if err := list(out, c); err != nil {
			return err
		}
	}
	return nil
}

func freeTable(out io.Writer, c *stack.Cloud) error {
	return writeTable(out, "MACHINE\tRACK\tIP\tFREE-MEM\tFREE-DISKS\tFREE-VCPUS", c.Free(), machineRow)
}

func serverTable(out io.Writer, c *stack.Cloud) error {
	return writeTable(out, "INSTANCE\tIMAGE\tFLAVOR", c.Instances(), func(in stack.Instance) string {
		return cells(in.Name, in.Image, in.Flavor)
	})
}

func placementTable(out io.Writer, c *stack.Cloud) error {
	return writeTable(out, "INSTANCE\tMACHINE\tRACK", c.Instances(), func(in stack.Instance) string {
		return cells(in.Name, in.Machine, in.Rack)
	})
}

func showCaches(_ context.Context, s *session, a arguments, out io.Writer) error {
	var caches []stack.Cache
	if a.has(rackValue) {
		cache, err := s.cloud.Cache(a[rackValue])
		if err != nil {
			return err
		}
		caches = []stack.Cache{cache}
	} else {
		caches = s.cloud.Caches()
	}
	return writeTable(out, "RACK\tCACHE-MB\tFREE-MB\tIMAGES", caches, func(c stack.Cache) string {
		images := names(c.Images, func(image stack.Image) string { return image.Name })
		return cells(c.Rack, megabytes(c.SizeMB), megabytes(c.FreeMB), cmp.Or(strings.Join(images, " "), "-"))
	})
}
