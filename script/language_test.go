package script

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/model"
)

// prelude takes one line.
const prelude = "namespace t; v[1..6] : small; @n[1..4] : host;\n"

// valueOfX runs statements, and spells the value that they leave in $x.
func valueOfX(t require.TestingT, statements string) string {
	r, err := newRun(model.New(), settings{})
	require.NoError(t, err)
	f, err := r.evaluate(origin{name: "t"}, strings.NewReader(prelude+statements))
	require.NoError(t, err)
	x, err := f.variable("$x")
	require.NoError(t, err)
	return strings.ReplaceAll(r.show(x), "t.", "")
}

func (r *run) show(v value) string {
	if text, ok := r.spell(v); ok {
		return text
	}
	var members []string
	for _, member := range v.(*set).members {
		members = append(members, r.show(member))
	}
	return "{" + strings.Join(members, " ") + "}"
}

func TestExpressions(t *testing.T) {
	for expression, want := range map[string]string{
		"1 + 2 * 3 - 4":                        "3",
		"10 - 2 - 3":                           "5",
		"2 * (3 + 4) % 5":                      "4",
		"-2^2":                                 "-4",
		"2.0 ^ 3":                              "8.0",
		"-7 / 2":                               "-3",
		"7 / 2.0":                              "3.5",
		"-7 % 3":                               "-1",
		"0x9 + 1":                              "a",
		"07 + 0x1":                             "10",
		"1 == 1.0":                             "1",
		"1 || 0 && 0":                          "0",
		"2 && 1":                               "0",
		"1 < 2 == 1 >= 1":                      "1",
		"3 > 2 && 2 <= 1":                      "0",
		"1 != 2":                               "1",
		"-!0":                                  "-1",
		`"a\n" + 0xf + v1 + @n1`:               `a\nfv1@n1`,
		`"a" == "a"`:                           "1",
		"v1 == @n1":                            "0",
		"v1 != v2":                             "1",
		"{v1, v2} == v[2, 1]":                  "1",
		"{v1} == {@n1}":                        "0",
		"{0} == {-0}":                          "1",
		"{{v1, v2}, {v3}} == {{v3}, {v2, v1}}": "1",

		"v[3..1, 6]":             "{v1 v2 v3 v6}",
		`v[(1 + 1), "3"]`:        "{v2 v3}",
		"#v[1, 1]":               "2",
		"v[2, 1] + v[1..3]":      "{v2 v1 v3}",
		"v[1..4] - v[2, 5]":      "{v1 v3 v4}",
		"v[1..2] * v[2..3]":      "{{v1 v2} {v1 v3} {v2 v3}}",
		"v[1..2] ^ 2":            "{{v1 v2} {v2 v1}}",
		"v[1..2] * ($me - $me)":  "{v1 v2}",
		"v[1..6] / 4":            "{{v1 v2} {v3 v4} {v5 v6}}",
		"v[1..5] % 2":            "{{v1 v2} {v3 v4} {v5}}",
		"($me % 3) - {v[3,2,1]}": "{{v4 v5 v6}}",
	} {
		t.Run(expression, func(t *testing.T) { assert.Equal(t, want, valueOfX(t, "$x = "+expression+";")) })
	}
}

func TestStatements(t *testing.T) {
	for name, c := range map[string]struct{ statements, want string }{
		"compound":           {"$x = 7; $x += 3; $x *= 2; $x -= 1; $x /= 2; $x %= 5;", "4"},
		"assignment copies":  {"$x = {v1}; $y = $x; $y += {v2};", "{v1}"},
		"unions of one set":  {"$a = {v1}; $b = $a + {v2}; $c = $a + {v3}; $x = {$a, $b, $c, $c + {v2}, $b - $a};", "{{v1} {v1 v2} {v1 v3} {v1 v3 v2} {v2}}"},
		"union of a chunk":   {"$s = v[1..4]; {$a} = $s % 2; $a += {v6}; $x = {$s, $a};", "{{v1 v2 v3 v4} {v1 v2 v6}}"},
		"handing out":        {"$c = v6; {$a, _, $b, $c} = v[1..3]; $x = {$a, $b, $c};", "{v1 v3 v6}"},
		"variables as a set": {"$r[1..2] = {5, 6, 7}; $x = $r[2, 1];", "{6 5}"},
		"loop":               {`$x = ""; for $i in {3, 1, 2} { $x += $i; } for $i in {0} { $x += $i; }`, "3120"},
		"scope of a loop":    {"$x = 0; for $i in {1, 2} { if $i == 2 { $x = $kept; } $kept = 9; }", "9"},
		"false test":         {"$x = 1; if 2 { $x = 2; }", "1"},
		"else if":            {"$x = 0; if 0 { $x = 1; } else if (1) { $x = 2; } else { $x = 3; }", "2"},
		"else":               {"$x = 0; if 0 { $x = 1; } else if 0 { $x = 2; } else { $x = 3; }", "3"},
		"$me so far":         {"$x = $me; late : small;", "{v1 v2 v3 v4 v5 v6}"},
		"names":              {"{a_b, @h.lan} : x; @r-[0x9..0xa].lan : x; w[07..010, db]_b : x; $x = $me - v[1..6];", "{a_b w7_b w10_b wdb_b}"},
		"suffix":             {"@r-[0x9..0xa].lan : x; $x = {@r-a.lan, @r-9.lan};", "{@r-a.lan @r-9.lan}"},
		"comments":           {"$x = /* ; } */ 1; // no line end", "1"},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, c.want, valueOfX(t, c.statements)) })
	}
}

func TestErrors(t *testing.T) {
	for statements, want := range map[string]string{
		"root(v1;":                         `8: unexpected token ";" (expected ")")`,
		"spread (v1);":                     `8: a call has no space before its bracket: write "spread("`,
		"if(1) {}":                         `1: "if(" reads as a call`,
		"$x = 2^2^2;":                      `9: unexpected token "^"`,
		"$x = ;":                           `6: unexpected token ";" (expected a value)`,
		"$x = 1":                           `7: unexpected token "<EOF>"`,
		"$x = (1;":                         `8: unexpected token ";" (expected ")")`,
		"$x = {1 2};":                      `9: unexpected token "2" (expected "," or "}")`,
		"$x = v[1 2];":                     `10: unexpected token "2"`,
		"w : 1;":                           `5: unexpected token "1" (expected a template)`,
		"w : x<1>;":                        `7: unexpected token "1" (expected an option)`,
		"w : x<a=b>;":                      `9: unexpected token "b" (expected a number or a string)`,
		"w : x<a b>;":                      `9: unexpected token "b" (expected "," or ">")`,
		"use x;":                           `5: unexpected token "x" (expected ":" or "=")`,
		"}":                                `1: unexpected token "}"`,
		"$x = “a”;":                        "6: unexpected character U+201C",
		"$x = \x1b;":                       "6: unexpected character U+001B",
		`$x = "a;`:                         "6: this string is never closed",
		`$x = "\q";`:                       "6: in a string, a backslash",
		"/* open":                          "1: this comment is never closed",
		"$x = 09;":                         "6: 09 is not a number in base 8",
		"$x = 1.0e3;":                      "6: 1.0e3 is not a number",
		"$x = 2147483648;":                 "6: 2147483648 does not fit a 32-bit integer",
		"$x = 2147483647 + 1;":             "17: the result does not fit",
		"$x = 9.0 ^ 999;":                  "10: the result is not a finite number",
		"$x = 1 % 0;":                      "8: division by zero",
		"$x = 2 ^ 0;":                      "8: an exponent must be positive",
		"$x = !2;":                         "6: ! applies to 0 and 1",
		"$x = #1;":                         "6: # does not apply to a number",
		"$x = 1 == v1;":                    "8: cannot compute number == VM",
		"$x = $me + v1;":                   "10: cannot compute set<VM> + VM: put the right side between braces",
		"$x = $me + {@n1};":                "10: cannot compute set<VM> + set<node>",
		"$x = $me / 7;":                    "10: cannot divide 6 members into 7 sets",
		"$x = $me % 0;":                    "10: a set is divided by a positive integer",
		"$x = $me ^ 3;":                    "10: the only power of a set is 2",
		"$x = {};":                         "6: a set needs at least one member",
		"$x = {v1, v1};":                   "11: this member is already in the set",
		"$x = {v1, {v2}};":                 "6: a set cannot mix VM and set<VM>",
		"$x = {_};":                        "7: _ has no value",
		"$x = v[1..0x2];":                  "8: the ends of a range",
		"$x = v[$me];":                     "8: a set<VM> cannot be part of a name",
		"$x = v[6..7];":                    `6: unknown VM "t.v7"`,
		"$x = @n5;":                        `6: unknown node "@n5"`,
		"$x += 1;":                         `1: unknown variable "$x"`,
		"{$x} += 1;":                       "1: += applies to one variable",
		"if 1 { $y = 1; } $x = $y;":        `23: unknown variable "$y"`,
		"$me = 1;":                         "1: $me cannot be assigned",
		"v1 = 1;":                          `1: "v1" is not a variable`,
		"{$a, $b} = 1;":                    "12: only a set can be handed out",
		"{v[7..8]} : small;":               "2: only plain names",
		"$a : small;":                      "1: a template declares VMs and nodes only",
		"v1 : large;":                      `1: "v1" is already declared`,
		"for $me in {1} {}":                "1: $me already exists",
		"for $i in 1 {}":                   "11: a loop runs over a set",
		"export $x to *;":                  `8: unknown variable "$x"`,
		"export 1 to *;":                   "8: expected a name",
		"import x;":                        "1: imports come right after the namespace",
		"namespace u;":                     "1: a script has one namespace",
		"sprad(v1);":                       `1: unknown constraint sprad (did you mean "spread"?)`,
		"among(v1, @n1);":                  "1: cannot call among(VM, node): expected among(set<VM>, set<set<node>>)",
		"spread($me - $me);":               "8: argument 1 of spread is an empty set",
		"split({$me - $me});":              "7: argument 1 of split has an empty set in it",
		"maxOnline(@n1, 1.5);":             "16: argument 2 of maxOnline must be an integer",
		"maxOnline(@n1, -1);":              "16: argument 2 of maxOnline must be an integer",
		`before(v1, "");`:                  "12: argument 2 of before is an empty string",
		`before(v1, "soon");`:              "1: before: ",
		">>root(v1);":                      "1: root has no discrete form",
		`overbook(@n1, "cpu", 0.5);`:       "1: overbook: the ratio must be at least 1",
		"seq(v[1, 1]);":                    "1: seq: a VM comes twice",
		"sync(v[1, 1]);":                   "1: sync: it takes at least two VMs",
		"split({v[1..2], v[2..3]});":       "1: split: its groups must not overlap",
		"splitAmong({$me}, @n[1..3] ^ 2);": "1: splitAmong: its groups must not overlap",
		"soft(0, spread($me));":            "1: soft: the weight must be at least 1",
		"soft(1, >>root($me));":            "9: root has no discrete form",
		`concurrentMigrations("all", 1);`:  `1: concurrentMigrations: the limit is "perNode" or "total"`,
	} {
		t.Run(statements, func(t *testing.T) {
			_, err := Run(model.New(), "t.btrp", strings.NewReader(prelude+statements))
			var faults Errors
			require.ErrorAs(t, err, &faults)
			assert.Len(t, faults, 1)
			assert.ErrorContains(t, err, "t.btrp:2:"+want)
		})
	}
}

func TestLimits(t *testing.T) {
	for name, c := range map[string]struct{ statements, want string }{
		"range":        {"w[0..2147483647] : x;", "1000000 members in a set"},
		"pairs":        {"w[1..2000] : x; $x = $me ^ 2;", "1000000 members in a set"},
		"precedences":  {"w[1..2000] : x; before($me, $me);", "1000000 members in a set"},
		"loops":        {"w[1..2000] : x; for $a in $me { for $b in $me { $x = $me % 1; } }", "50000000 steps"},
		"long string":  {`$x = "a"; for $a in $me { for $b in $me { $x += $x; } }`, "1024 bytes in a name or a string"},
		"long name":    {strings.Repeat("a", 2000) + " : x;", "1024 bytes in a name or a string"},
		"deep text":    {"$x = " + strings.Repeat("(", 1e6), "64 brackets inside one another"},
		"deep sets":    {"w[1..99] : x; $x = 1; for $a in $me { $x = {$x}; }", "64 sets inside one another"},
		"large source": {strings.Repeat(" ", maxSource), "33554432 bytes in a script"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Run(model.New(), "t", strings.NewReader(prelude+c.statements))
			assert.Regexp(t, `^t:\d+:\d+: (\w+: )?past the limit of `+c.want+"$", fmt.Sprint(err))
		})
	}
}

func TestLongScriptsStayWithinTheLimits(t *testing.T) {
	assert.Equal(t, "100001", valueOfX(t, "$x = 1"+strings.Repeat("+1", 100_000)+";"))
	assert.Equal(t, "30006", valueOfX(t, "w[1..30000] : x; $s = {v1}; for $v in $me { $s += {$v}; } $x = #$s;"))
	assert.Equal(t, "1", valueOfX(t, "@m[1..5000] : x; w[1..30000] : x; for $v in $me { fence($v, @m[1..5000]); } $x = 1;"))
}
