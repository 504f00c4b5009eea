package shell

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/stack"
)

func TestSplit(t *testing.T) {
	for line, want := range map[string][]string{
		"":                        nil,
		" a\tb  # c":              {"a", "b"},
		`a#b "c # d" ''`:          {"a#b", "c # d", ""},
		`C:\Users\o'neil\a.txt`:   {`C:\Users\o'neil\a.txt`},
		`--images="my file" last`: {"--images=my file", "last"},
		"“my file” ‘and more’":    {"my file", "and more"},
	} {
		words, err := split(line)
		require.NoError(t, err)
		assert.Equal(t, want, words, line)
	}
	_, err := split(`config --images "a b`)
	assert.EqualError(t, err, `the quote " is not closed`)
}

func sessionWithFlavors(t testing.TB) *session {
	s := &session{grammar: newGrammar(), cloud: stack.New()}
	require.NoError(t, s.cloud.SetFlavors([]stack.Flavor{{Name: "small"}, {Name: "smaller"}, {Name: "tâche"}, {Name: "tête"}}))
	return s
}

func TestCompleteLine(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.Mkdir("lab", 0o777))
	require.NoError(t, os.WriteFile("my images.txt", nil, 0o666))
	s := sessionWithFlavors(t)
	for _, test := range []struct{ head, want, choices string }{
		{"", "", "admin config exit help quit server show"},
		{"AggieStack SE", "AggieStack server ", ""},
		{"help adm", "help admin ", ""},
		{"admin show i", "admin show i", "imagecaches instances"},
		{"config ", "config --", ""},
		{"config —h", "config --hardware ", ""},
		{"config --images l", "config --images lab" + string(os.PathSeparator), ""},
		{"config --images m", `config --images "my images.txt" `, ""},
		{"server create --image a --", "server create --image a --", "--flavor --make-room"},
		{"server create --flavor s", "server create --flavor small", ""},
		{"server create --flavor t", "server create --flavor t", "tâche tête"},
		{"admin can_host m smalle", "admin can_host m smaller ", ""},
		{"server list extra ", "server list extra ", ""},
	} {
		completed, choices := s.completeLine(test.head)
		assert.Equal(t, test.want, completed)
		assert.Equal(t, test.choices, strings.Join(choices, " "), test.head)
	}
}

// FuzzLine parses and completes a line. It does not run it, since it may name any file.
func FuzzLine(f *testing.F) {
	for _, c := range newGrammar() {
		f.Add(join(c.path) + " " + c.example)
	}
	f.Add(`aggiestack admin add —mem=“8” -ip '' # note`)
	s := sessionWithFlavors(f)
	f.Fuzz(func(t *testing.T, line string) {
		words, err := split(line)
		if err != nil {
			return
		}
		tokens := withoutProgram(tokenize(words))
		s.grammar.complete(s.cloud, tokens, "")
		c, a, err := s.grammar.parse(tokens)
		if err != nil {
			var shown strings.Builder
			report(&shown, "error", err)
			assert.NotContains(t, shown.String(), "\x1b")
			return
		}
		for _, p := range c.parameters {
			assert.True(t, p.optional || a[p.key()] != "", "%s has no value", p)
		}
	})
}
