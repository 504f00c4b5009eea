package tree_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "github.com/reseat-go/reseat/internal/seeded"
	"github.com/reseat-go/reseat/json/internal/tree"
)

var roomy = tree.Limits{Bytes: 1 << 24, Token: 1 << 20, Strings: 1 << 20, Values: 1 << 20, Lines: 1 << 20, Depth: 64}

// long is an array that is worth remembering.
var long = "[" + strings.Repeat("[10,11,12],\n", 20) + "[13]]"

// agreesWithJSONText holds the parser, with its skipping of repeats, against a plain one.
func agreesWithJSONText(t require.TestingT, text []byte, r io.Reader) {
	doc, err := tree.Parse(r, roomy)
	if !jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true)) {
		require.Error(t, err)
		return
	}
	if err != nil {
		require.ErrorContains(t, err, "limit")
		return
	}
	normal := func(text []byte) string {
		value := jsontext.Value(bytes.Clone(text))
		require.NoError(t, value.Format(jsontext.AllowDuplicateNames(true), jsontext.CanonicalizeRawInts(true)))
		return string(value)
	}
	require.Equal(t, normal(text), normal(doc.Root().AppendJSON(nil)))
}

func TestRepeatsAreReadLikeAnyArray(t *testing.T) {
	quoted, err := json.Marshal(`"k":` + long)
	require.NoError(t, err)
	values := []string{
		long, long, long, long + " ", "[" + long + "]", "[" + long + `,"a"]`, "[" + long + ",{}]", `{"k":` + long + "}",
		string(quoted), `"["`, "[]", "-1.5e3", "null", long[:len(long)-1], long + "]", long + "," + long,
	}
	rapid.Check(t, func(t *rapid.T) {
		members := rapid.SliceOfN(rapid.SampledFrom(values), 1, 6).Draw(t, "members")
		text := []byte(`{"k":` + strings.Join(members, `,"k" : `) + "}")
		agreesWithJSONText(t, text, bytes.NewReader(text))
		agreesWithJSONText(t, text, iotest.OneByteReader(bytes.NewReader(text)))
	})
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(`{"a":` + long + `,"b":` + long + `,"c":["\u00e9",-0,1e400,true,null]}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		if len(text) > 0 && (text[0] == 0x1f || text[0] >= 0xef) { // gzip, or a byte-order mark
			_, _ = tree.Parse(bytes.NewReader(text), roomy)
			return
		}
		agreesWithJSONText(t, text, bytes.NewReader(text))
	})
}

func TestRepeatsAreNotStored(t *testing.T) {
	huge := "[" + strings.Repeat("12345,", 30_000) + "0]" // longer than the buffer
	limits := roomy
	limits.Values = 31_000
	doc, err := tree.Parse(strings.NewReader(`{"a":`+huge+`,"b":`+huge+`,"c":{"d":`+huge+`}}`), limits)
	require.NoError(t, err)
	root := doc.Root()
	assert.Equal(t, root.Get("a").Identity(), root.Get("b").Identity())
	assert.Equal(t, root.Get("a").Identity(), root.Get("c").Get("d").Identity())
}

func TestPlacesCountWhatWasSkipped(t *testing.T) {
	start := `{"a":` + long + `,"b":` + long
	doc, err := tree.Parse(strings.NewReader(start+`,"c/d":[1,{"e":"x"}]}`), roomy)
	require.NoError(t, err)
	for element := range doc.Root().Get("c/d").Elements() {
		if element.Kind() == tree.Object {
			element.Get("e").Int()
		}
	}
	require.EqualError(t, doc.Err(), `line 41, column 21, at /c~1d/1/e: expected an integer, found the string "x"`)

	_, err = tree.Parse(strings.NewReader(start+`,"c":?}`), roomy)
	require.ErrorContains(t, err, "line 41, column 11, at /c: not valid JSON")
}

func TestFaultInARepeatPointsAtTheRepeat(t *testing.T) {
	doc, err := tree.Parse(strings.NewReader(`{"a":`+long+`,"b":`+long+`}`), roomy)
	require.NoError(t, err)
	for element := range doc.Root().Get("b").Elements() {
		element.Int()
	}
	require.EqualError(t, doc.Err(), "line 21, column 11, at /b: expected an integer, found an array")
}

// endless repeats a text for ever.
type endless struct {
	text string
	at   int
}

func (e *endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = e.text[e.at%len(e.text)]
		e.at++
	}
	return len(p), nil
}

func TestLimitsEndAnEndlessInput(t *testing.T) {
	limits := tree.Limits{Bytes: 2 << 20, Token: 100_000, Strings: 1 << 20, Values: 200_000, Lines: 200_000, Depth: 8}
	for _, c := range []struct{ start, repeated, want string }{
		{``, `[`, "nest deeper than the limit of 8"},
		{``, `{"a":`, "nest deeper than the limit of 8"},
		{`{"a":[`, `0,`, "limit of 200000 keys and values"},
		{`["`, `a`, "a string, number or blank space is over the limit of 100000 bytes"},
		{`{"a":[`, `1`, "a string, number or blank space"},
		{`[`, `"` + strings.Repeat("a", 99) + `",`, "limit of 1 MiB of keys and strings"},
		{`{}`, ` `, "a string, number or blank space"},
		{`[`, "\n\n\n\n0,", "limit of 200000 lines"},
		{`{`, `"a":` + strings.ReplaceAll(long, "\n", "") + `,`, "limit of 2 MiB of JSON"},
	} {
		_, err := tree.Parse(io.MultiReader(strings.NewReader(c.start), &endless{text: c.repeated}), limits)
		assert.ErrorContains(t, err, c.want, c.start+c.repeated)
	}
}

func TestReadErrorIsKept(t *testing.T) {
	broken := errors.New("disk on fire")
	_, err := tree.Parse(io.MultiReader(strings.NewReader(`{"a":[1,`), iotest.ErrReader(broken)), roomy)
	require.ErrorIs(t, err, broken)
}
