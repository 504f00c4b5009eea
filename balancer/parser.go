package balancer

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"net/netip"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// requestParser reads requests value by value, and keeps its buffers from one to
// the next. It checks their form, and leaves their meaning to canonical.
type requestParser struct {
	text    bytes.Buffer
	decoder jsontext.Decoder
}

// The keys of a request, and of its value.
const (
	keyKind     = "kind"
	keyValue    = "value"
	keyProtocol = "protocol"
	keyDomain   = "domain"
	keyPort     = "port"
	keyHostIP   = "host_ip"
)

func (p *requestParser) parse(text []byte) (Request, error) {
	p.text.Reset()
	p.text.Write(text)
	p.decoder.Reset(&p.text, jsontext.AllowDuplicateNames(true)) // object finds them faster

	var request Request
	err := p.object("a request", []string{keyKind, keyValue}, func(key string) (err error) {
		if key == keyValue {
			request.Value, err = p.endpoint()
			return err
		}
		kind, err := p.string(key)
		request.Kind = oneOf(kind, Add, Remove)
		return err
	})
	if err != nil {
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			err = fmt.Errorf("not one whole JSON request: %w at column %d", syntax.Err, syntax.ByteOffset+1)
		}
		return Request{}, err
	}
	switch {
	case request.Kind == "":
		return Request{}, errors.New("kind is missing: it is add or remove")
	case request.Value == nil:
		return Request{}, errors.New("value is missing")
	case len(bytes.TrimSpace(text[p.decoder.InputOffset():])) > 0:
		return Request{}, errors.New("text follows the request: each goes on a line of its own, with no comma")
	}
	return request, nil
}

func (p *requestParser) endpoint() (Endpoint, error) {
	var b BackEnd
	var hasPort bool
	err := p.object(keyValue, []string{keyProtocol, keyDomain, keyPort, keyHostIP}, func(key string) (err error) {
		if key == keyPort {
			hasPort = true
			b.Port, err = p.port()
			return err
		}
		text, err := p.string(key)
		switch {
		case err != nil:
			return err
		case key == keyProtocol:
			b.Protocol = oneOf(text, HTTP, TCP)
		case key == keyDomain:
			b.Domain = string(text)
		default:
			if b.HostIP, err = netip.ParseAddr(string(text)); err != nil {
				return fmt.Errorf("host_ip %.80q is not an IPv4 or IPv6 address", text)
			}
		}
		return nil
	})
	switch {
	case err != nil:
		return nil, err
	case b.Protocol == "":
		return nil, errors.New("protocol is missing: it is http or tcp")
	case b.Domain == "":
		return nil, errors.New("domain is missing")
	case !hasPort:
		return nil, errors.New(`port is missing: it is a number or, for a back end, "default"`)
	case b.HostIP.IsValid():
		return b, nil
	}
	return b.pattern(), nil
}

// object reads an object, and calls member to read the value of each key. It
// refuses any other key: skipping a misspelt host_ip would make a front end.
func (p *requestParser) object(what string, keys []string, member func(key string) error) error {
	open, err := p.decoder.ReadToken()
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if open.Kind() != '{' {
		return fmt.Errorf("%s must be a JSON object", what)
	}
	var seen uint
	for p.decoder.PeekKind() != '}' {
		key, err := p.string("a key")
		if err != nil {
			return err
		}
		i := 0
		for i < len(keys) && keys[i] != string(key) {
			i++
		}
		switch {
		case i == len(keys):
			return fmt.Errorf("unknown key %.40q: %s has %s", key, what, strings.Join(keys, ", "))
		case seen&(1<<i) != 0:
			return fmt.Errorf("%s is given twice", key)
		}
		seen |= 1 << i
		if err := member(keys[i]); err != nil {
			return err
		}
	}
	_, err = p.decoder.ReadToken()
	return err
}

// string reads a string, less the space around it. It is valid until the next read.
func (p *requestParser) string(what string) ([]byte, error) {
	value, err := p.decoder.ReadValue()
	if err != nil {
		return nil, err
	}
	if value.Kind() != '"' {
		return nil, fmt.Errorf("%s must be a string", what)
	}
	text := []byte(value[1 : len(value)-1])
	if bytes.IndexByte(text, '\\') >= 0 {
		text, err = jsontext.AppendUnquote(nil, value)
	}
	return bytes.TrimSpace(text), err
}

func (p *requestParser) port() (Port, error) {
	token, err := p.decoder.ReadToken()
	if err != nil {
		return 0, err
	}
	text := strings.TrimSpace(token.String())
	if strings.EqualFold(text, DefaultPort.String()) {
		return DefaultPort, nil
	}
	// JSON does not tell 80 from 80.0, and some writers give the second.
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || n != math.Trunc(n) || n < 1 || n > math.MaxUint16 {
		return 0, fmt.Errorf(`port %.40q is neither a number from 1 to 65535 nor "default"`, text)
	}
	return Port(n), nil
}

// oneOf returns the word that text spells in any letter case, or else text.
func oneOf[W ~string](text []byte, words ...W) W {
	for _, word := range words {
		if strings.EqualFold(string(text), string(word)) {
			return word
		}
	}
	return W(text)
}
