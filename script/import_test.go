package script_test

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/model"
	"github.com/reseat-go/reseat/script"
)

func library() script.Option {
	files := fstest.MapFS{}
	for path, source := range map[string]string{
		"dc.btrp":         "namespace dc; @n : x; $all = {@n}; $own = 1; online($all); export $own to *; export $all to shop.*, admin; export $own to admin; $all = 0;",
		"shop/web.btrp":   "namespace shop.web; import dc; a : x; fence(a, $dc.all); export $me to *;",
		"shop/db.btrp":    "namespace shop.db; import dc; b : x; export $me to admin;",
		"shop/._web.btrp": "\x00",
		"ping.btrp":       "namespace ping; import pong;",
		"pong.btrp":       "namespace pong; import ping;",
		"bad.btrp":        "namespace bad;\nroot(a);\nroot(b);",
	} {
		files[path] = &fstest.MapFile{Data: []byte(source)}
	}
	return script.IncludeFS("lib", files)
}

func TestImports(t *testing.T) {
	s, err := run("namespace admin; import dc; import shop.*; root($shop); ready($shop.web); offline($dc.all);", library())
	require.NoError(t, err)
	assert.Equal(t, rules{constraint.Root(0), constraint.Root(1), constraint.Ready(1), constraint.Offline(0)}, s.Constraints)
	require.Len(t, s.Imports, 3)
	assert.Equal(t, rules{constraint.Online(0)}, s.Imports[0].Constraints)
	assert.Same(t, s.Imports[0], s.Imports[1].Imports[0], "a file is evaluated once")
}

func TestImportErrors(t *testing.T) {
	for source, want := range map[string]string{
		"namespace t; import dc; $x = $dc.all;":        `1:30: unknown variable "$dc.all"`,
		"namespace shop.t; import dc; $x = $dc.own;":   `1:35: unknown variable "$dc.own"`,
		"namespace admin; import dc; $x = $all;":       `1:34: unknown variable "$all": the imported one is $dc.all`,
		"namespace admin; import dc; $dc.all = 1;":     "1:29: $dc.all cannot be assigned",
		"namespace admin; import dc; import dc;":       `1:29: import dc: "$dc.all" is already defined`,
		"namespace t; import no.*; root($no);":         "1:14: import no.*: no no/*.btrp in lib",
		"namespace t; import no; root($no.vms);":       "1:14: import no: no no.btrp in lib",
		"namespace t; import bad;":                     `1:14: import bad: 2 errors, the first being lib/bad.btrp:2:6: unknown VM "bad.a"`,
		"namespace t; import ping; root($ping.games);": "1:14: import ping: lib/ping.btrp:1:17: import pong: lib/pong.btrp:1:17: import ping: lib/ping.btrp imports itself",
	} {
		_, err := run(source, library())
		require.Error(t, err, source)
		assert.Equal(t, "t.btrp:"+want, filepath.ToSlash(err.Error()))
	}
	_, err := run("namespace t; import dc;")
	assert.EqualError(t, err, "t.btrp:1:14: import dc: no include directory was given")
}

func write(t *testing.T, directory, name, content string) string {
	path := filepath.Join(directory, name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestIncludeDirectories(t *testing.T) {
	first, second, outside := t.TempDir(), t.TempDir(), t.TempDir()
	write(t, first, "a.btrp", "namespace a; first : x;")
	write(t, second, "a.btrp", "namespace a; second : x;")
	write(t, second, "b.btrp", "namespace b; second : x;")
	s, err := script.RunFile(model.New(), write(t, outside, "t.btrp", "namespace x.t; import a; import b;"), script.Include(first, second))
	require.NoError(t, err)
	assert.Equal(t, []string{"a.first", "b.second"}, []string{s.Model.VMName(0), s.Model.VMName(1)})

	_, err = script.RunFile(model.New(), write(t, outside, "u.btrp", "namespace t;"))
	require.ErrorContains(t, err, "u.btrp:1:1: the script of namespace t must be in a file named t.btrp")

	_, err = run("namespace t;", script.Include(filepath.Join(first, "missing")))
	require.ErrorIs(t, err, os.ErrNotExist)

	if err := os.Symlink(write(t, outside, "c.btrp", "namespace c;"), filepath.Join(first, "c.btrp")); err != nil {
		t.Skip("no symbolic links here:", err)
	}
	_, err = run("namespace t; import c;", script.Include(first))
	assert.ErrorContains(t, err, "path escapes from parent")
}

func TestExtensionMayHaveCapitals(t *testing.T) {
	files := fstest.MapFS{
		"dc.BTRP":       {Data: []byte("namespace dc; a : x;")},
		"shop/db.Btrp":  {Data: []byte("namespace shop.db; a : x;")},
		"shop/web.btrp": {Data: []byte("namespace shop.web; a : x;")},
		"shop/web.BTRP": {Data: []byte("passed over for its twin")},
	}
	path := write(t, t.TempDir(), "admin.BTRP", "namespace admin; import dc; import shop.*;")
	s, err := script.RunFile(model.New(), path, script.IncludeFS("lib", files))
	require.NoError(t, err)
	var imported []string
	for _, i := range s.Imports {
		imported = append(imported, i.Namespace)
	}
	assert.Equal(t, []string{"dc", "shop.db", "shop.web"}, imported)
}
