package english

import "testing"

func TestList(t *testing.T) {
	for _, c := range []struct {
		items []string
		more  int
		want  string
	}{
		{nil, 0, ""},
		{[]string{"a"}, 0, "a"},
		{[]string{"a", "b"}, 0, "a and b"},
		{[]string{"a", "b", "c"}, 0, "a, b and c"},
		{[]string{"a", "b"}, 7, "a, b and 7 more"},
	} {
		if got := List(c.items, c.more); got != c.want {
			t.Errorf("List(%q, %d) = %q, want %q", c.items, c.more, got, c.want)
		}
	}
}
