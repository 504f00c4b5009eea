package stack_test

import (
	"io"
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/reseat-go/reseat/stack"
)

const (
	hardwareText = "2\neast 100\nwest 200\n2\ne1 east 10.0.0.1 16 8 4\nw1 west 10.0.0.1 32 2 1\n"
	imagesText   = "2\ndebian 70 /i/debian.img\nalpine 6 /i/alpine.img\n"
	flavorsText  = "2\nsmall 1 2 3\nlarge 16 4 2\n"
)

func size(mem, disks, vcpus int64) stack.Resources {
	return stack.Resources{Mem: mem, Disks: disks, VCPUs: vcpus}
}

func machine(name, rack string, r stack.Resources) stack.Machine {
	return stack.Machine{Name: name, Rack: rack, IP: netip.MustParseAddr("10.0.0.1"), Resources: r}
}

func TestTablesAsPeopleSaveThem(t *testing.T) {
	replace := func(oldNew ...string) func(string) string { return strings.NewReplacer(oldNew...).Replace }
	forms := map[string]func(string) string{
		"clean":            replace(),
		"byte-order mark":  func(s string) string { return "\uFEFF" + s },
		"CRLF":             replace("\n", "\r\n"),
		"CR":               replace("\n", "\r"),
		"tabs":             replace(" ", "\t"),
		"no-break spaces":  replace(" ", "\u00a0"),
		"blank lines":      replace("\n", " \n\n\t\n "),
		"comments":         replace("\n", " # note\n# another\n"),
		"trailing dots":    replace(".1 ", ".1. "),
		"no final newline": strings.TrimSpace,
		"UTF-16": func(s string) string {
			encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
			require.NoError(t, err)
			return encoded
		},
	}
	for name, form := range forms {
		t.Run(name, func(t *testing.T) {
			h, err := stack.ReadHardware("f", strings.NewReader(form(hardwareText)))
			require.NoError(t, err)
			assert.Equal(t, stack.Hardware{
				Racks:    []stack.Rack{{Name: "east", CacheMB: 100}, {Name: "west", CacheMB: 200}},
				Machines: []stack.Machine{machine("e1", "east", size(16, 8, 4)), machine("w1", "west", size(32, 2, 1))},
			}, h)

			images, err := stack.ReadImages("f", strings.NewReader(form(imagesText)))
			require.NoError(t, err)
			assert.Equal(t, []stack.Image{
				{Name: "debian", SizeMB: 70, Path: "/i/debian.img"}, {Name: "alpine", SizeMB: 6, Path: "/i/alpine.img"},
			}, images)

			flavors, err := stack.ReadFlavors("f", strings.NewReader(form(flavorsText)))
			require.NoError(t, err)
			assert.Equal(t, []stack.Flavor{{Name: "small", Resources: size(1, 2, 3)}, {Name: "large", Resources: size(16, 4, 2)}}, flavors)
		})
	}
}

func TestOlderTables(t *testing.T) {
	h, err := stack.ReadHardware("f", strings.NewReader("1\nm1 10.0.0.1 16 8 4"))
	require.NoError(t, err)
	assert.Equal(t, stack.Hardware{
		Racks:    []stack.Rack{{Name: stack.DefaultRack, CacheMB: stack.Unlimited}},
		Machines: []stack.Machine{machine("m1", stack.DefaultRack, size(16, 8, 4))},
	}, h)

	images, err := stack.ReadImages("f", strings.NewReader("1\ndebian /i/debian.img"))
	require.NoError(t, err)
	assert.Equal(t, []stack.Image{{Name: "debian", Path: "/i/debian.img"}}, images)
}

func errorOf[T any](read func(string, io.Reader) (T, error)) func(string) error {
	return func(text string) error {
		_, err := read("f", strings.NewReader(text))
		return err
	}
}

func TestBadTables(t *testing.T) {
	hardware, images, flavors := errorOf(stack.ReadHardware), errorOf(stack.ReadImages), errorOf(stack.ReadFlavors)
	for _, test := range []struct {
		read       func(string) error
		text, want string
	}{
		{flavors, " \n", "f:1: expected the number of rows, but the file is empty"},
		{flavors, "\nsmall 1 1 1", `f:2: expected the number of rows, found "small 1 1 1"`},
		{flavors, "-1", `f:1: expected the number of rows, found "-1"`},
		{flavors, "2\nsmall 1 1 1", "f:1: the count is 2, but the table has 1 row"},
		{flavors, "1\na 1 1 1\nb 1 1 1", "f:1: the count is 1, but the table has 2 rows"},
		{flavors, "99999999999999999999\n", "f:1: the count is 99999999999999999999, but"},
		{flavors, "1\r\n\r\na 1 1", "f:3: the row has 3 fields, but needs 4, separated by spaces: name mem disks vcpus"},
		{flavors, "1\na,1,1,1", "f:2: the row has 1 field, but needs 4"},
		{flavors, "1\na 1.5 1 1", `f:2: mem is "1.5", but must be a whole number`},
		{flavors, "1\na 1 -1 1", "f:2: disks is -1, but must be from 0"},
		{flavors, "1\na 1 1 2147483648", "f:2: vcpus is 2147483648, but must be from 0 to 2147483647"},
		{flavors, "2\na 1 1 1\na 2 2 2", "f:3: flavor a is listed twice"},
		{flavors, "1\na\x1b[2J 1 1 1", `f:2: flavor name "a\x1b[2J" has a space, a quote or an unprintable`},
		{flavors, "1\ncaf\xe9 1 1 1", "is not UTF-8 text"},
		{flavors, "1\n-a 1 1 1", `f:2: flavor name "-a" cannot start with '-'`},
		{flavors, "1\n" + strings.Repeat("a", 256) + " 1 1 1", "f:2: the flavor name is longer than 255 bytes"},
		{flavors, "1\n" + strings.Repeat("a", 70_000), "f:2: the line is longer than 64 KB"},
		{flavors, "0\n0", "f:2: a count starts another table, but the file should have 1 table"},
		{images, "1\na 12", `f:2: image "a" has a size but no path`},
		{images, "2\na 1 /a\nb /b", "f:3: the row has 2 fields, but needs 3"},
		{images, "1\na 1GB /a", `f:2: size-MB is "1GB"`},
		{images, "1\na 1 /\x07", "f:2: the path"},
		{hardware, "1\nr 10", "f:1: a second table, of machines after their count, must follow these racks"},
		{hardware, "1\nr 10\nm r 10.0.0.1 1 1 1", "f:1: a second table"},
		{hardware, "2\nr 10\n0", "f:1: the count is 2, but the table has 1 row"},
		{hardware, "1\nr 10\n2\nm r 10.0.0.1 1 1 1", "f:3: the count is 2, but the table has 1 row"},
		{hardware, "2\nr 10\nr 10\n0", "f:3: rack r is listed twice"},
		{hardware, "1\nr 10\n1\nm q 10.0.0.1 1 1 1", `f:4: machine m is in rack "q", which is not listed`},
		{hardware, "1\nm 10.0.0.256 1 1 1", `f:2: "10.0.0.256" is not an IP address`},
		{hardware, "2\nm ::1 1 1 1\nm ::1 1 1 1", "f:3: machine m is listed twice"},
	} {
		assert.ErrorContains(t, test.read(test.text), test.want)
	}
}

// fuzzTable checks that a reader's errors name a line, and that a cloud takes
// and can save whatever the reader accepts.
func fuzzTable[T any](f *testing.F, read func(string, io.Reader) (T, error), set func(*stack.Cloud, T) error, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		content, err := read("f", strings.NewReader(text))
		if err != nil {
			assert.Regexp(t, `^f:\d+: `, err.Error())
			return
		}
		c := stack.New()
		require.NoError(t, set(c, content))
		assert.Equal(t, snapshotOf(c), snapshotOf(reloaded(t, c)))
	})
}

func FuzzReadHardware(f *testing.F) {
	fuzzTable(f, stack.ReadHardware, (*stack.Cloud).SetHardware, hardwareText, "1\nm ::1. 1 1 1", "0\n0")
}

func FuzzReadImages(f *testing.F) {
	fuzzTable(f, stack.ReadImages, (*stack.Cloud).SetImages, imagesText, "1\na /a")
}

func FuzzReadFlavors(f *testing.F) {
	fuzzTable(f, stack.ReadFlavors, (*stack.Cloud).SetFlavors, flavorsText)
}
