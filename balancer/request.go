package balancer

import (
	"errors"
	"fmt"
	"strconv"
)

// Request asks a LoadBalancer to add or remove a front end or a back end.
type Request = ChangeRequest[Endpoint]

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
	switch v := request.Value.(type) {
	case FrontEnd:
		return respell(request, v)
	case BackEnd:
		return respell(request, v)
	}
	return Request{}, errors.New("the value is neither a FrontEnd nor a BackEnd")
}

func respell[E concrete[E]](request Request, value E) (Request, error) {
	spelt, err := value.Canonical()
	if err != nil {
		return Request{}, err
	}
	if spelt != value { // storing it allocates
		request.Value = spelt
	}
	return request, nil
}
