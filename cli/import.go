package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reseat-go/reseat/cluster"
	"github.com/reseat-go/reseat/cluster/importer"
	"github.com/reseat-go/reseat/internal/printable"
)

func (a *app) importCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import FILE...",
		Short: "Make a cluster file from an inventory",
		Long: `Import writes a cluster file, and says what it read and what it left out. It takes:

  - a table of nodes (Name, Cores, Memory (GB)) and a table of VMs (Name, Host,
    vCPUs, Memory (GB)), as CSV files or as sheets of a workbook;
  - an export of RVTools;
  - the output of: pvesh get /cluster/resources --output-format json
  - a cluster file with a source, of which it takes a snapshot.`,
		Example: `  reseat import hosts.csv vms.csv --output cluster.yaml
  reseat import RVTools_export_all.xlsx --output cluster.yaml
  ssh pve01 pvesh get /cluster/resources --output-format json | reseat import - --output cluster.yaml`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return usageError(cmd, errors.New("missing FILE"))
			}
			return nil
		},
	}
	options := importer.Options{Listings: a.plugins.Listings}
	cmd.Flags().BoolVar(&options.RestartContainers, "restart-containers", false, "let the containers that pvesh lists move, which restarts them")
	output := cmd.Flags().StringP("output", "o", standardStream, "write the cluster file to `FILE`")

	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if err := checkOutputs(paths, *output); err != nil {
			return err
		}
		result, err := a.importFiles(cmd, paths, options)
		if err != nil {
			return err
		}
		err = writeFile(cmd, *output, func(w io.Writer) error { return cluster.Write(w, result.Cluster) })
		if err != nil {
			return err
		}
		return answer(textOutput(cmd, *output), describeImport(result), 0)
	}
	return cmd
}

func (a *app) importFiles(cmd *cobra.Command, paths []string, options importer.Options) (*importer.Result, error) {
	files := make([]importer.File, len(paths))
	for i, path := range paths {
		var err error
		files[i], err = readFile(cmd, path, func(r io.Reader) (importer.File, error) { return importer.ReadFile(inputName(path), r) })
		if err != nil {
			return nil, err
		}
	}
	if !slices.ContainsFunc(files, namesSource) {
		return importer.Import(files, options)
	}
	if len(files) > 1 {
		return nil, errors.New("a cluster file with a source is a whole cluster: give it alone")
	}
	c, err := a.snapshot(cmd, paths[0], files[0].Content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", files[0].Name, err)
	}
	return &importer.Result{Cluster: c, Read: []string{files[0].Name + " names a source, of which this is a snapshot."}}, nil
}

// sourceKey is that key with a map for its value, unlike a title such as "Source: CMDB".
var sourceKey = regexp.MustCompile(`(?m)(^\s*|[{,]\s*)["']?source["']?\s*:\s*($|[{#])`)

func namesSource(f importer.File) bool {
	extension := strings.ToLower(filepath.Ext(f.Name))
	return extension == ".yaml" || extension == ".yml" || sourceKey.Match(f.Content[:min(len(f.Content), 64<<10)])
}

func (a *app) snapshot(cmd *cobra.Command, path string, content []byte) (*cluster.Cluster, error) {
	file, err := cluster.Read(bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	if _, live := file.Source(); !live {
		return nil, errors.New("it is a cluster file already, and has no source to take a snapshot of")
	}
	return a.resolve(cmd, &input{path: path, file: file})
}

func describeImport(result *importer.Result) string {
	c := result.Cluster
	var running, pinned int
	for _, vm := range c.VMs {
		if vm.State == cluster.Running {
			running++
		}
		if vm.Pinned {
			pinned++
		}
	}
	counts := fmt.Sprintf("Nodes: %d. VMs: %d, with %d running and %d pinned. Rules: %d.", len(c.Nodes), len(c.VMs), running, pinned, len(c.Rules))
	var text strings.Builder
	for _, line := range slices.Concat(result.Read, []string{counts}, c.Notes) {
		fmt.Fprintln(&text, printable.Line(line))
	}
	return text.String()
}
