package balancer_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/netip"
	"regexp"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/reseat-go/reseat/balancer"
)

const goodRequest = `{"kind": "add", "value": {"protocol": "http", "domain": "shop.test", "port": 80, "host_ip": "10.0.0.7"}}`

// edited returns goodRequest with one piece of text replaced.
func edited(old, replacement string) string { return strings.Replace(goodRequest, old, replacement, 1) }

func TestParseRequest(t *testing.T) {
	shop := web("shop.test")
	for text, want := range map[string]balancer.Endpoint{
		goodRequest:                            shop.At(host(7)),
		edited(`"add"`, `"ADD"`):               shop.At(host(7)),
		edited(`"http"`, `"HTTP"`):             shop.At(host(7)),
		edited(`"shop.test"`, `" Shop.TEST."`): shop.At(host(7)),
		edited(`80`, `"80"`):                   shop.At(host(7)),
		edited(`80`, `80.0`):                   shop.At(host(7)),
		edited(`10.0.0.7`, `::ffff:10.0.0.7`):  shop.At(host(7)),
		edited(`10.0.0.7`, `2001:DB8:0::7`):    shop.At(netip.MustParseAddr("2001:db8::7")),
		edited(`80`, `"Default"`):              balancer.BackEnd{Protocol: balancer.HTTP, Domain: "shop.test", HostIP: host(7)},
		edited(`, "host_ip": "10.0.0.7"`, ``):  shop,
	} {
		request, err := balancer.ParseRequest([]byte(text))
		require.NoError(t, err, text)
		assert.Equal(t, balancer.Request{Kind: balancer.Add, Value: want}, request, text)
	}
}

func TestParseRequestNamesTheCause(t *testing.T) {
	for text, want := range map[string]string{
		``:                                        "a request must be a JSON object",
		`[` + goodRequest + `]`:                   "a request must be a JSON object",
		`{`:                                       "not one whole JSON request: unexpected EOF at column 2",
		`{"kind": "add"}`:                         "value is missing",
		`{"kind": "add", "value": null}`:          "value must be a JSON object",
		goodRequest + `,`:                         "text follows the request",
		goodRequest + goodRequest:                 "text follows the request",
		edited(`"kind": "add", `, ``):             "kind is missing",
		edited(`"add"`, `"delete"`):               `kind "delete" is neither add nor remove`,
		edited(`"add"`, `1`):                      "kind must be a string",
		edited(`"add"`, `"add", "kind": "add"`):   "kind is given twice",
		edited(`"kind"`, `"type"`):                `unknown key "type"`,
		edited(`host_ip`, `hostIp`):               `unknown key "hostIp"`,
		edited(`"protocol": "http", `, ``):        "protocol is missing",
		edited(`"http"`, `"udp"`):                 `protocol "udp" is neither http nor tcp`,
		edited(`shop.test`, ``):                   "domain is missing",
		edited(`shop.test`, `.`):                  "1 to 253 characters",
		edited(`shop.test`, `a;b`):                `it has ';'`,
		edited(`shop.test`, `a\nb`):               `domain "a\nb" is not a host name: it has '\n'`,
		edited(`shop.test`, `*.test`):             `it has '*'`,
		edited(`shop.test`, `a..test`):            "each part between dots",
		edited(`shop.test`, `-a.test`):            "hyphen",
		edited(`shop.test`, `\u212a.test`):        "xn--", // the Kelvin sign, whose lower case is k
		edited(`shop`, strings.Repeat("a", 64)):   "each part between dots",
		edited(`shop`, strings.Repeat("a.", 127)): "1 to 253 characters",
		edited(`"port": 80, `, ``):                "port is missing",
		edited(`80`, `0`):                         `port "0" is neither`,
		edited(`80`, `65536`):                     `port "65536" is neither`,
		edited(`80`, `80.5`):                      `port "80.5" is neither`,
		edited(`80`, `"NaN"`):                     `port "NaN" is neither`,
		edited(`80`, `null`):                      `port "null" is neither`,
		edited(`10.0.0.7`, ``):                    `host_ip "" is not an IPv4 or IPv6 address`,
		edited(`"10.0.0.7"`, `null`):              "host_ip must be a string",
		edited(`10.0.0.7`, `10.0.0.256`):          "is not an IPv4 or IPv6 address",
		edited(`10.0.0.7`, `10.0.0.07`):           "is not an IPv4 or IPv6 address",
		edited(`10.0.0.7`, `0.0.0.0`):             "is not that of one host",
		edited(`10.0.0.7`, `224.0.0.1`):           "is not that of one host",
		edited(`10.0.0.7`, `::1%x; include /y`):   "has a zone",

		edited(`80, "host_ip": "10.0.0.7"`, `"default"`): "a front end needs a port",
	} {
		_, err := balancer.ParseRequest([]byte(text))
		assert.ErrorContains(t, err, want, text)
	}
}

// consume returns the table after a stream, and the complaints about it.
func consume(t testing.TB, r io.Reader) (table balancer.Table, rejected []string) {
	provider := &memory{}
	lb, err := balancer.Start(t.Context(), provider)
	require.NoError(t, err)
	require.NoError(t, lb.Consume(t.Context(), r, func(bad *balancer.LineError) { rejected = append(rejected, bad.Error()) }))
	require.NoError(t, lb.Close(t.Context()))
	return provider.table, rejected
}

func TestConsumeGoesOnAfterBadLines(t *testing.T) {
	table, rejected := consume(t, strings.NewReader(strings.Join([]string{
		`{"kind": "add",`,
		goodRequest,
		"",
		strings.Repeat("x", 200_000),
		edited("80", "-1"),
		edited("10.0.0.7", "10.0.0.8"),
	}, "\n")))
	assert.Equal(t, []balancer.BackEnd{web("shop.test").At(host(7)), web("shop.test").At(host(8))}, table.BackEnds())
	require.Len(t, rejected, 3)
	assert.Contains(t, rejected[0], "line 1: not one whole JSON request")
	assert.Contains(t, rejected[1], "line 4: longer than 65536 bytes")
	assert.Contains(t, rejected[2], `line 5: port "-1"`)
}

func TestConsumeReadsFilesAsTheyAreSaved(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(goodRequest + "\r\n")
	require.NoError(t, err)
	for _, text := range []string{"\ufeff" + goodRequest, "\r\n\t" + goodRequest + " \r\n\r\n", utf16} {
		table, rejected := consume(t, iotest.OneByteReader(strings.NewReader(text)))
		assert.Empty(t, rejected)
		assert.Equal(t, []balancer.BackEnd{web("shop.test").At(host(7))}, table.BackEnds())
	}
}

func TestConsumeStopsWhenItCannotGoOn(t *testing.T) {
	lb, err := balancer.Start(t.Context(), &memory{})
	require.NoError(t, err)
	reject := func(bad *balancer.LineError) { t.Error(bad) }
	require.ErrorIs(t, lb.Consume(t.Context(), iotest.ErrReader(io.ErrNoProgress), reject), io.ErrNoProgress)
	require.NoError(t, lb.Close(t.Context()))
	require.ErrorIs(t, lb.Consume(t.Context(), strings.NewReader(goodRequest), reject), balancer.ErrClosed)
}

func TestConsumeTakesEachLineAsItComesUntilCanceled(t *testing.T) {
	withRig(t, &memory{}, func(t *testing.T, r *rig) {
		source, sink := io.Pipe()
		go fmt.Fprint(sink, goodRequest+"\n"+goodRequest[:20])
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		require.ErrorIs(t, r.Consume(ctx, source, func(bad *balancer.LineError) { t.Error(bad) }), context.DeadlineExceeded)
		_, seconds := r.settle()
		assert.Equal(t, []float64{10}, seconds)
		require.NoError(t, sink.Close())
	})
}

func FuzzRequests(f *testing.F) {
	f.Add(goodRequest + "\n" + edited(`, "host_ip": "10.0.0.7"`, ``))
	f.Add(edited(`80`, `"default"`) + "\n" + edited("add", "remove"))
	f.Add(edited(`10.0.0.7`, `fe80::1%eth0`) + "\n" + edited(`shop.test`, `a;\n}`))
	inert := regexp.MustCompile(`^(http|tcp)://[a-z0-9.-]+:(\d+|default)( at [0-9a-f.:]+)?$`)
	f.Fuzz(func(t *testing.T, text string) {
		table, rejected := consume(t, strings.NewReader(text))
		for _, message := range rejected {
			require.NotRegexp(t, `[[:cntrl:]]`, message)
		}
		check := func(e balancer.Endpoint) {
			require.Regexp(t, inert, e.String())
			request := balancer.Request{Kind: balancer.Add, Value: e}
			written, err := balancer.AppendRequest(nil, request)
			require.NoError(t, err)
			read, err := balancer.ParseRequest(written)
			require.NoError(t, err)
			require.Equal(t, request, read)
		}
		for _, e := range table.FrontEnds() {
			check(e)
		}
		for _, e := range table.BackEnds() {
			check(e)
		}
	})
}

// churn returns requests that add every back end, and then add and remove them
// at random. Each changes its set, which is the most costly case.
func churn(requests, backEnds int) []balancer.Request {
	frontEnds := backEnds / 100
	frontEnd := func(i int) balancer.FrontEnd { return web(fmt.Sprintf("site%d.example.test", i%frontEnds)) }
	var stream []balancer.Request
	for i := range frontEnds {
		stream = append(stream, balancer.Request{Kind: balancer.Add, Value: frontEnd(i)})
	}
	random, present := rand.New(rand.NewPCG(1, 2)), make([]bool, backEnds)
	for n := 0; len(stream) < requests; n++ {
		i, kind := n, balancer.Add
		if n >= backEnds {
			i = random.IntN(backEnds)
		}
		if present[i] = !present[i]; !present[i] {
			kind = balancer.Remove
		}
		stream = append(stream, balancer.Request{Kind: kind, Value: frontEnd(i).At(host(i + 1))})
	}
	return stream
}

// BenchmarkRequests times a whole stream, up to the table that it ends with.
func BenchmarkRequests(b *testing.B) {
	for _, size := range []struct{ requests, backEnds int }{{1000, 100}, {1_000_000, 50_000}} {
		name := fmt.Sprintf("requests=%d/backends=%d/", size.requests, size.backEnds)
		b.Run(name+"Submit", func(b *testing.B) {
			stream := churn(size.requests, size.backEnds)
			b.ReportAllocs()
			for b.Loop() {
				lb, err := balancer.Start(b.Context(), &memory{})
				require.NoError(b, err)
				for _, request := range stream {
					if err := lb.Submit(request); err != nil {
						b.Fatal(err)
					}
				}
				require.NoError(b, lb.Close(b.Context()))
			}
		})
		b.Run(name+"JSON", func(b *testing.B) {
			var text []byte
			for _, request := range churn(size.requests, size.backEnds) {
				line, err := balancer.AppendRequest(text, request)
				require.NoError(b, err)
				text = append(line, '\n') //nolint:gocritic // line is text, extended
			}
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				_, rejected := consume(b, bytes.NewReader(text))
				require.Empty(b, rejected)
			}
		})
	}
}
