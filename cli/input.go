package cli

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/reseat-go/reseat/cluster"
	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/internal/plaintext"
	"github.com/reseat-go/reseat/internal/printable"
)

// input is a command's first file: a cluster file, or else an instance.
type input struct {
	path     string
	file     *cluster.File
	instance constraint.Instance
	platform cluster.Platform // that of the file's source, once it has been read
}

func (a *app) readInput(cmd *cobra.Command, path string) (*input, error) {
	return readFile(cmd, path, func(r io.Reader) (*input, error) {
		const enough = 64 << 10
		plain, err := plaintext.NewReader(r)
		if err != nil {
			return nil, err
		}
		text := bufio.NewReaderSize(plain, enough)
		head, err := text.Peek(enough)
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		in := &input{path: path}
		if isClusterFile(head, path) {
			in.file, err = cluster.Read(text)
		} else {
			in.instance, err = a.codecs.ReadInstance(text)
		}
		return in, err
	})
}

// isClusterFile goes by the keys at the top of a file, since both kinds may be JSON.
// Where those do not tell, the file's name decides whose errors the user gets.
func isClusterFile(head []byte, path string) bool {
	decoder := jsontext.NewDecoder(bytes.NewReader(head))
	first, _ := decoder.ReadToken() // of no kind, if this is not JSON
	isObject, hasClusterKey := first.Kind() == '{', false
	for isObject && decoder.PeekKind() == '"' {
		key, _ := decoder.ReadToken()
		switch key.String() {
		case "model", "constraints", "objective", "origin", "actions", "asked", "mapping", "record":
			return false
		case "reseat", "source", "resources", "nodes", "vms", "rules", "notes":
			hasClusterKey = true
		}
		if decoder.SkipValue() != nil {
			break
		}
	}
	switch strings.ToLower(filepath.Ext(strings.TrimSuffix(path, ".gz"))) {
	case ".yaml", ".yml":
		return true
	case ".json":
		return hasClusterKey || !isObject && bytes.Contains(head, []byte("nodes:"))
	}
	return hasClusterKey || bytes.Contains(head, []byte("nodes:")) || !isObject && bytes.Contains(head, []byte(":"))
}

// readCluster reads a cluster file with its source, or an instance.
func (a *app) readCluster(cmd *cobra.Command, path string) (*cluster.Cluster, error) {
	in, err := a.readInput(cmd, path)
	if err != nil {
		return nil, err
	}
	return a.clusterOf(cmd, in)
}

func (a *app) clusterOf(cmd *cobra.Command, in *input) (c *cluster.Cluster, err error) {
	if in.file == nil {
		c, err = cluster.FromInstance(in.instance)
	} else {
		c, err = a.resolve(cmd, in)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", inputName(in.path), err)
	}
	return c, nil
}

// inFile adds the name of the file to a fault of its cluster.
func inFile(path string, err error) error {
	if errors.As(err, new(*cluster.Error)) {
		return fmt.Errorf("%s: %w", inputName(path), err)
	}
	return err
}

func (a *app) readClusterPlan(cmd *cobra.Command, path string) (*cluster.Plan, error) {
	return readFile(cmd, path, func(r io.Reader) (*cluster.Plan, error) { return cluster.ReadPlan(r, a.codecs) })
}

// completeNodes has the shell complete the first argument as a file, and the others
// as its nodes. It never asks a live source, which could keep the shell waiting.
func (a *app) completeNodes(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	if len(args) == 0 || args[0] == standardStream {
		return nil, cobra.ShellCompDirectiveDefault
	}
	in, err := a.readInput(cmd, args[0])
	var c *cluster.Cluster
	if err == nil && in.file != nil {
		c, err = in.file.Cluster()
	} else if err == nil {
		c, err = cluster.FromInstance(in.instance)
	}
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	var names []string
	for _, n := range c.Nodes {
		if strings.HasPrefix(n.Name, prefix) && printable.Line(n.Name) == n.Name && !slices.Contains(args[1:], n.Name) {
			names = append(names, cobra.CompletionWithDesc(n.Name, n.State.String()))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
