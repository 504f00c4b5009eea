package provider

import (
	"bytes"
	"errors"
	"fmt"

	"golang.org/x/text/encoding/unicode"

	"github.com/reseat-go/reseat/balancer"
)

// A configuration starts with a record, in comments, of the requests that give
// its table. Reading that back is exact, where the directives say nothing of
// unmatched endpoints or of default ports.
const (
	recordVersion = 1
	recordStart   = "# reseat lb, version %d, for %s\n"
	recordNotice  = "# This file is rewritten at each update: changes made by hand are lost.\n"
	recordProbe   = "# Probe: "
	recordEnd     = "# End of the front ends and back ends."
)

func writeRecord(w *bytes.Buffer, c content, format Format) error {
	fmt.Fprintf(w, recordStart+recordNotice, recordVersion, format)
	if c.probe.exists() {
		w.WriteString(recordProbe + c.probe.url() + "\n")
	}
	err := errors.Join(writeEndpoints(w, c.table.FrontEnds()), writeEndpoints(w, c.table.BackEnds()))
	w.WriteString(recordEnd + "\n")
	return err
}

func writeEndpoints[E balancer.Endpoint](w *bytes.Buffer, endpoints []E) error {
	for _, e := range endpoints {
		w.WriteString("# ")
		line, err := balancer.AppendRequest(w.AvailableBuffer(), balancer.Request{Kind: balancer.Add, Value: e})
		if err != nil {
			return err
		}
		w.Write(append(line, '\n'))
	}
	return nil
}

// directives returns what follows the record of a configuration.
func directives(text []byte) []byte {
	_, rest, _ := bytes.Cut(text, []byte(recordEnd+"\n"))
	return rest
}

func parseRecord(text []byte, format Format) (balancer.Table, error) {
	text, err := unicode.UTF8BOM.NewDecoder().Bytes(text)
	if err != nil || len(bytes.TrimSpace(text)) == 0 {
		return balancer.Table{}, err
	}
	var version int
	var written Format
	_, err = fmt.Fscanf(bytes.NewReader(text), recordStart, &version, &written)
	switch {
	case err != nil:
		return balancer.Table{}, errors.New("reseat did not write this file, and will not overwrite it: move it away, or choose another")
	case version != recordVersion:
		return balancer.Table{}, fmt.Errorf("the file has version %d, and this reseat reads version %d", version, recordVersion)
	case written != format:
		return balancer.Table{}, fmt.Errorf("the file is for %q, not %s: choose another", written, format)
	}
	record, _, whole := bytes.Cut(text, []byte(recordEnd))
	if !whole {
		return balancer.Table{}, fmt.Errorf("the file is damaged: the line %q is missing", recordEnd)
	}

	var frontEnds []balancer.FrontEnd
	var backEnds []balancer.BackEnd
	number := 0
	for line := range bytes.Lines(record) {
		number++
		line = bytes.TrimLeft(line, "# \t")
		if !bytes.HasPrefix(line, []byte("{")) {
			continue
		}
		request, err := balancer.ParseRequest(line)
		if err == nil && request.Kind != balancer.Add {
			err = errors.New("the list holds additions only")
		}
		if err != nil {
			return balancer.Table{}, &balancer.LineError{Line: number, Err: err}
		}
		switch v := request.Value.(type) {
		case balancer.FrontEnd:
			frontEnds = append(frontEnds, v)
		case balancer.BackEnd:
			backEnds = append(backEnds, v)
		}
	}
	return balancer.Match(frontEnds, backEnds)
}
