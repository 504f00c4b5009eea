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

// ParseRequest reads one request, such as
//
//	{"kind": "add", "value": {"protocol": "http", "domain": "shop.test", "port": 80, "host_ip": "10.0.0.7"}}
//
// A value with host_ip is a BackEnd, and one without is a FrontEnd. The request
// that it returns is canonical.
func ParseRequest(text []byte) (Request, error) {
	request, err := new(requestParser).parse(text)
	if err != nil {
		return Request{}, err
	}
	return canonical(request)
}

// AppendRequest appends the JSON of a request to buf, without a newline.
func AppendRequest(buf []byte, request Request) ([]byte, error) {
	request, err := canonical(request)
	if err != nil {
		return buf, err
	}
	// Canonical values have no character that JSON escapes.
	const head = `{"kind": "%s", "value": {"protocol": "%s", "domain": "%s", "port": `
	switch v := request.Value.(type) {
	case FrontEnd:
		buf = fmt.Appendf(buf, head+`%s}}`, request.Kind, v.Protocol, v.Domain, v.Port)
	case BackEnd:
		port := v.Port.String()
		if v.Port == DefaultPort {
			port = strconv.Quote(port)
		}
		buf = fmt.Appendf(buf, head+`%s, "host_ip": "%s"}}`, request.Kind, v.Protocol, v.Domain, port, v.HostIP)
	}
	return buf, nil
}

func canonical(request Request) (Request, error) {
	if request.Kind != Add && request.Kind != Remove {
		return Request{}, fmt.Errorf("kind %.40q is neither add nor remove", request.Kind)
	}
	var err error
	switch v := request.Value.(type) {
	case FrontEnd:
		request.Value, err = v.Canonical()
	case BackEnd:
		request.Value, err = v.Canonical()
	default:
		err = errors.New("the value is neither a FrontEnd nor a BackEnd")
	}
	if err != nil {
		return Request{}, err
	}
	return request, nil
}

// requestParser reads requests token by token, and keeps its buffers from one to
// the next. It checks their form, and leaves their meaning to canonical.
type requestParser struct {
	text    bytes.Buffer
	decoder jsontext.Decoder
}

func (p *requestParser) parse(text []byte) (Request, error) {
	p.text.Reset()
	p.text.Write(text)
	p.decoder.Reset(&p.text)

	var request Request
	err := p.object("a request", func(key string) (err error) {
		switch key {
		case "kind":
			var kind string
			kind, err = p.string("kind")
			request.Kind = Kind(strings.ToLower(kind))
		case "value":
			request.Value, err = p.endpoint()
		default:
			err = fmt.Errorf("unknown key %.40q: a request has kind and value", key)
		}
		return err
	})
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return Request{}, fmt.Errorf("not one whole JSON request: %w at column %d", syntax.Err, syntax.ByteOffset+1)
	}
	switch {
	case err != nil:
		return Request{}, err
	case request.Kind == "":
		return Request{}, errors.New("kind is missing: it is add or remove")
	case request.Value == nil:
		return Request{}, errors.New("value is missing")
	}
	if _, err := p.decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return Request{}, errors.New("text follows the request: each goes on a line of its own, with no comma")
	}
	return request, nil
}

func (p *requestParser) endpoint() (Endpoint, error) {
	var b BackEnd
	var hasPort bool
	err := p.object("value", func(key string) (err error) {
		switch key {
		case "protocol":
			var protocol string
			protocol, err = p.string("protocol")
			b.Protocol = Protocol(protocol)
		case "domain":
			b.Domain, err = p.string("domain")
		case "port":
			hasPort = true
			b.Port, err = p.port()
		case "host_ip":
			b.HostIP, err = p.hostIP()
		default:
			// Skipping a misspelt host_ip would turn a back end into a front end.
			err = fmt.Errorf("unknown key %.40q: a value has protocol, domain, port and, for a back end, host_ip", key)
		}
		return err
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

// object reads an object, and calls member to read the value of each key.
func (p *requestParser) object(what string, member func(key string) error) error {
	open, err := p.decoder.ReadToken()
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if open.Kind() != '{' {
		return fmt.Errorf("%s must be a JSON object", what)
	}
	for {
		key, err := p.decoder.ReadToken()
		if err != nil || key.Kind() == '}' {
			return err
		}
		if err := member(key.String()); err != nil {
			return err
		}
	}
}

func (p *requestParser) string(key string) (string, error) {
	token, err := p.decoder.ReadToken()
	if err != nil {
		return "", err
	}
	if token.Kind() != '"' {
		return "", fmt.Errorf("%s must be a string", key)
	}
	return strings.TrimSpace(token.String()), nil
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

func (p *requestParser) hostIP() (netip.Addr, error) {
	text, err := p.string("host_ip")
	if err != nil {
		return netip.Addr{}, err
	}
	ip, err := netip.ParseAddr(text)
	if err != nil {
		return netip.Addr{}, fmt.Errorf("host_ip %.80q is not an IPv4 or IPv6 address", text)
	}
	return ip, nil
}
