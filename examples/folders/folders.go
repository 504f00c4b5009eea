package main

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/reseat-go/reseat/cluster"
	"github.com/reseat-go/reseat/plan"
)

type settings struct {
	Root string `yaml:"root"`
}

// folders is a platform to play with: a node is a folder, and a VM is a file in it that has its memory.
type folders struct{ root string }

func open(s settings, dir string) (folders, error) {
	if !filepath.IsLocal(s.Root) {
		return folders{}, errors.New("root must name a folder beside the cluster file")
	}
	return folders{filepath.Join(dir, s.Root)}, nil
}

func (f folders) Read(context.Context, ...string) (*cluster.Cluster, error) {
	nodes, err := os.ReadDir(f.root)
	if err != nil {
		return nil, err
	}
	c := new(cluster.Cluster)
	for _, folder := range nodes {
		node := cluster.Node{Name: folder.Name(), Capacity: cluster.Size{CPU: 16, Mem: 64 * cluster.GiB}}
		vms, err := f.vmsOn(node.Name)
		if err != nil { // it must not pass for empty
			node.State = cluster.Unreachable
			c.Notes = append(c.Notes, node.Name+" is unreachable: "+err.Error())
		}
		c.Nodes, c.VMs = append(c.Nodes, node), append(c.VMs, vms...)
	}
	return c, nil
}

func (f folders) Can(o cluster.Operation) bool { return o.Kind == plan.MigrateVM }

func (f folders) Do(_ context.Context, o cluster.Operation, _ func(cluster.Progress)) error {
	return os.Rename(filepath.Join(f.root, o.From, o.VM.Name), filepath.Join(f.root, o.To, o.VM.Name))
}

func (f folders) vmsOn(node string) ([]cluster.VM, error) {
	files, err := os.ReadDir(filepath.Join(f.root, node))
	if err != nil {
		return nil, err
	}
	var vms []cluster.VM
	for _, file := range files {
		text, err := os.ReadFile(filepath.Join(f.root, node, file.Name()))
		if errors.Is(err, fs.ErrNotExist) { // it has just left
			continue
		} else if err != nil {
			return nil, err
		}
		mem, err := cluster.ParseBytes(strings.TrimSpace(string(text)))
		if err != nil {
			return nil, err
		}
		vms = append(vms, cluster.VM{Name: file.Name(), Node: node, Size: cluster.Size{CPU: 1, Mem: mem}})
	}
	return vms, nil
}
