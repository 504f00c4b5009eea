// Package importer makes a cluster of an inventory: tables of nodes and of VMs in
// CSV files or workbooks, an export of RVTools, or Proxmox's list of resources.
//
// What can be read in two ways is refused, with the place and the remedy.
package importer

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/reseat-go/reseat/cluster"
	"github.com/reseat-go/reseat/cluster/proxmox"
)

// The limits of a file.
const (
	maxFileBytes     = 256 * cluster.MiB
	maxUnzippedBytes = 2 * cluster.GiB
	maxCells         = 20_000_000
)

// File is one file of an inventory. Its content tells its format, and its name is only for messages.
type File struct {
	Name    string
	Content []byte
}

// ReadFile reads a file of up to 256 MiB.
func ReadFile(name string, r io.Reader) (File, error) {
	content, err := io.ReadAll(io.LimitReader(r, maxFileBytes+1))
	if int64(len(content)) > maxFileBytes {
		err = fmt.Errorf("it is over the limit of %s", cluster.FormatBytes(maxFileBytes))
	}
	return File{name, content}, err
}

// Options are the choices that an inventory leaves open.
type Options struct {
	// RestartContainers lets Proxmox's containers move, which stops them for a while.
	RestartContainers bool
}

// Result is what was made of an inventory. The cluster's notes say what was left out, and why.
type Result struct {
	Cluster *cluster.Cluster
	// Read has a sentence for each table or list, on how it was taken.
	Read []string
}

// Import returns the cluster that some files describe together, in any order.
func Import(files []File, options Options) (*Result, error) {
	var sheets []sheet
	for _, f := range files {
		text, err := f.text()
		var more []sheet
		switch {
		case f.isWorkbook():
			more, err = readWorkbook(f)
		case err != nil:
		case isJSON(text) && len(files) > 1:
			err = errors.New("a list from Proxmox is a whole cluster: give it alone")
		case isJSON(text):
			return importResources(f.Name, text, options)
		default:
			more, err = readCSV(f.Name, text)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", f.Name, err)
		}
		sheets = append(sheets, more...)
	}
	return importSheets(sheets)
}

func importResources(name string, text []byte, options Options) (*Result, error) {
	c, err := proxmox.ReadResources(bytes.NewReader(text), proxmox.Settings{RestartContainers: options.RestartContainers})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return &Result{c, []string{name + " is the list of a Proxmox cluster's resources."}}, nil
}

// isWorkbook knows a zip archive, and the container of old and of encrypted workbooks.
func (f File) isWorkbook() bool {
	return bytes.HasPrefix(f.Content, []byte("PK\x03\x04")) || bytes.HasPrefix(f.Content, []byte("\xD0\xCF\x11\xE0"))
}

// text returns the content as UTF-8 with no byte-order mark.
func (f File) text() ([]byte, error) {
	if f.isWorkbook() {
		return nil, nil
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), f.Content)
	switch {
	case err != nil || !utf8.Valid(text):
		return nil, errors.New(`it is not in UTF-8: save it as "CSV UTF-8", or as a workbook`)
	case slices.Contains(text, 0):
		return nil, errors.New(`it has a NUL character, so it is not text: save it as "CSV UTF-8", or as a workbook`)
	case len(bytes.TrimSpace(text)) == 0:
		return nil, errors.New("it is empty")
	}
	return text, nil
}

// isJSON tells a list of objects, or an object, from a table whose title is in brackets.
func isJSON(text []byte) bool {
	text = bytes.TrimSpace(bytes.TrimPrefix(bytes.TrimSpace(text), []byte("[")))
	return bytes.HasPrefix(text, []byte("{")) || string(text) == "]"
}
