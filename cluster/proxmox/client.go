package proxmox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	pve "github.com/luthermonson/go-proxmox"
	"golang.org/x/sync/errgroup"
)

const (
	// maxRequests is how many requests are made at once. A node has only three
	// workers for its API, which its administrators share.
	maxRequests = 8
	// requestTimeout leaves a node the time to report that another one does not answer.
	requestTimeout = time.Minute
	dialTimeout    = 10 * time.Second
)

// client is the API. Its errors never have the token's secret.
type client struct {
	pve    *pve.Client
	secret string
	slots  chan struct{}
}

var tokenForm = regexp.MustCompile(`^(?:PVEAPIToken=)?(\S+@[^\s!]+![^\s=]+)=([[:graph:]]+)$`)

func newClient(settings Settings, dir, token string) (*client, error) {
	endpoints := append([]Endpoint{{settings.URL, settings.Fingerprint}}, settings.Fallbacks...)
	urls := make([]string, len(endpoints))
	for i, e := range endpoints {
		var err error
		if urls[i], err = apiURL(e.URL); err != nil {
			return nil, err
		}
	}
	trust, err := tlsConfig(endpoints, settings.CA, dir)
	if err != nil {
		return nil, err
	}
	parts := tokenForm.FindStringSubmatch(strings.TrimSpace(token))
	if parts == nil {
		return nil, fmt.Errorf("set %s to an API token, in the form USER@REALM!NAME=SECRET", TokenVariable)
	}

	transport := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: dialTimeout}).DialContext,
		TLSClientConfig:     trust,
		TLSHandshakeTimeout: dialTimeout,
		MaxIdleConnsPerHost: maxRequests,
		IdleConnTimeout:     3 * time.Second, // before the server drops it under a request that cannot be repeated
	}
	web := &http.Client{
		Transport:     transport,
		Timeout:       requestTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	api := pve.NewClient(urls[0], pve.WithHTTPClient(web), pve.WithAPIToken(parts[1], parts[2]),
		pve.WithAdditionalEndpoints(urls[1:]...), pve.WithUserAgent("reseat"))
	return &client{pve: api, secret: parts[2], slots: make(chan struct{}, maxRequests)}, nil
}

// apiURL takes a node's address as a browser shows it. Its errors do not repeat it, since it may have a password.
func apiURL(address string) (string, error) {
	u, err := url.Parse(address)
	switch {
	case err != nil || u.Scheme != "https" || u.Host == "":
		return "", errors.New("url must be the address of a node, such as https://pve01:8006")
	case u.User != nil || u.RawQuery != "":
		return "", fmt.Errorf("url must have no user, password or query: the token goes in %s", TokenVariable)
	}
	prefix := strings.TrimSuffix(strings.TrimRight(u.EscapedPath(), "/"), "/api2/json")
	return "https://" + u.Host + prefix + "/api2/json", nil
}

// get decodes the data at a path.
func (c *client) get(ctx context.Context, path string, data any) error {
	return c.request(ctx, path, func() error { return c.pve.Get(ctx, path, data) })
}

func (c *client) request(ctx context.Context, path string, send func() error) error {
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
		return ctx.Err()
	}
	err := send()
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	}
	failure := &requestError{path: path, cause: err.Error()}
	if answer, ok := pve.AsAPIError(err); ok {
		failure.status = answer.StatusCode
	} else if cause, ok := errors.AsType[*url.Error](err); ok {
		failure.cause = cause.Err.Error() + adviceOnTLS(cause)
	}
	if failure.status == http.StatusUnauthorized {
		failure.cause = "the token in " + TokenVariable + " is refused: it is mistyped, expired or removed"
	}
	failure.cause = c.redact(failure.cause)
	return failure
}

// redact is for text from the server, or from a proxy, which may repeat a request's headers.
func (c *client) redact(text string) string { return strings.ReplaceAll(text, c.secret, "[secret]") }

// requestError does not wrap its cause, which may have the secret.
type requestError struct {
	path, cause string
	status      int // 0 if nothing answered
}

func (e *requestError) Error() string {
	path, _, _ := strings.Cut(e.path, "?")
	return path + ": " + e.cause
}

// statusOf returns the status with which the API refused a request, or 0.
func statusOf(err error) int {
	if failure, ok := errors.AsType[*requestError](err); ok {
		return failure.status
	}
	return 0
}

// isLocal reports whether a failure concerns only the node or the guest that
// was asked about, and not the token or the connection to the cluster.
func isLocal(err error) bool { return statusOf(err) >= http.StatusInternalServerError }

// each calls read for every item, a few at a time, until one fails.
func each[T any](ctx context.Context, items []T, read func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxRequests)
	for _, item := range items {
		group.Go(func() error { return read(ctx, item) })
	}
	return group.Wait()
}

func nodePath(node string) string { return "/nodes/" + url.PathEscape(node) }
