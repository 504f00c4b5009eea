// Package importer makes a cluster of an inventory: tables of nodes and of VMs in
// CSV files or workbooks, an export of RVTools, or a platform's own listing.
//
// What can be read in two ways is refused, with the place and the remedy.
package importer

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/reseat-go/reseat/cluster"
	"github.com/reseat-go/reseat/internal/plaintext"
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
	Content []byte // a workbook, or text in UTF-8 with no byte-order mark
}

// ReadFile reads a file of up to 256 MiB, and undoes gzip, a byte-order mark and UTF-16.
func ReadFile(name string, r io.Reader) (File, error) {
	plain, err := plaintext.NewReader(r)
	if err != nil {
		return File{}, err
	}
	content, err := io.ReadAll(io.LimitReader(plain, maxFileBytes+1))
	if int64(len(content)) > maxFileBytes {
		err = fmt.Errorf("it is over the limit of %s", cluster.FormatBytes(maxFileBytes))
	}
	return File{name, content}, err
}

// Options are the choices that an inventory leaves open.
type Options struct {
	// Listings are tried in turn on a file of JSON. One is proxmox.ReadResources.
	Listings []cluster.Listing
	// RestartContainers lets a listing's containers move, which stops them for a while.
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
	if len(files) == 1 && files[0].isJSON() {
		return importListing(files[0], options)
	}
	var sheets []sheet
	for _, f := range files {
		more, err := f.sheets()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", f.Name, err)
		}
		sheets = append(sheets, more...)
	}
	return importSheets(sheets)
}

func importListing(f File, options Options) (*Result, error) {
	var refusals []error
	for _, read := range options.Listings {
		c, err := read(bytes.NewReader(f.Content), options.RestartContainers)
		if err == nil {
			return &Result{c, []string{f.Name + " lists the nodes and the guests."}}, nil
		}
		refusals = append(refusals, err)
	}
	return nil, fmt.Errorf("%s: %w", f.Name, cmp.Or(errors.Join(refusals...), errNoListing))
}

var errNoListing = errors.New("it is JSON, and this build of reseat has no platform that reads it")

func (f File) sheets() ([]sheet, error) {
	switch text := bytes.TrimSpace(f.Content); {
	case f.isWorkbook():
		return readWorkbook(f)
	case f.isJSON():
		return nil, errors.New("a listing in JSON is a whole cluster: give it alone")
	case bytes.HasPrefix(text, []byte("┌")):
		return nil, errors.New("this is the table that pvesh draws: run it with --output-format json")
	case !utf8.Valid(text) || slices.Contains(text, 0):
		return nil, errors.New(`it is not text in UTF-8: save it as "CSV UTF-8", or as a workbook`)
	case len(text) == 0:
		return nil, errors.New("it is empty")
	}
	return readCSV(f.Name, f.Content)
}

// isWorkbook knows a zip archive, and the container of old and of encrypted workbooks.
func (f File) isWorkbook() bool {
	return bytes.HasPrefix(f.Content, []byte("PK\x03\x04")) || bytes.HasPrefix(f.Content, []byte("\xD0\xCF\x11\xE0"))
}

// isJSON tells a list of objects, or an object, from a table whose title is in brackets.
func (f File) isJSON() bool {
	text := bytes.TrimSpace(bytes.TrimPrefix(bytes.TrimSpace(f.Content), []byte("[")))
	return bytes.HasPrefix(text, []byte("{")) || string(text) == "]"
}
