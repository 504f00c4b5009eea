package json_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/json"
)

type fault struct {
	old, new    string
	line        int
	path, cause string
}

func (f fault) check(t *testing.T, err error) {
	t.Helper()
	var located *json.Error
	require.ErrorAs(t, err, &located, f.new)
	assert.Equal(t, f.line, located.Line, err)
	assert.Equal(t, f.path, located.Path, err)
	assert.ErrorContains(t, located.Err, f.cause)
}

func TestFaultsOfAnInstance(t *testing.T) {
	const guests, network = "/model/mapping/onlineNodes/1", "/model/views/2"
	text := sample(t, "instance")
	for _, f := range []fault{
		{`"runningVMs":[3]`, `"runningVMs":[3,2]`, 3, guests + "/runningVMs/1", "duplicate: VM 2 is already sleeping on node 0"},
		{`"runningVMs":[3]`, `"runningVMs":[-3]`, 3, guests + "/runningVMs/0", "VM id -3 is not from 0 to 2147483647"},
		{`"runningVMs":[3]`, `"runningVMs":[2147483648]`, 3, guests + "/runningVMs/0", "is not from 0 to 2147483647"},
		{`"runningVMs":[3]`, `"runningVMs":["web"]`, 3, guests + "/runningVMs/0", `expected a VM id, which is an integer, found the string "web"`},
		{`"runningVMs":[3]`, `"runningVMs":3`, 3, guests + "/runningVMs", "expected an array, found 3"},
		{`"runningVMs":[3]`, `"runningVms":[3]`, 3, guests, `the key "runningVMs" is missing (there is "runningVms")`},
		{`"1":{"runningVMs"`, `"n1":{"runningVMs"`, 3, "/model/mapping/onlineNodes/n1", `expected a node id as the key, found "n1"`},
		{`"offlineNodes":[7]`, `"offlineNodes":[7,1]`, 4, "/model/mapping/offlineNodes/1", "duplicate: node 1 is declared twice"},
		{`"readyVMs":[4]`, `"readyVMs":[4,4]`, 5, "/model/mapping/readyVMs/1", "duplicate: VM 4 is already ready"},

		{`"migrate":4`, `"migrate":4.0`, 8, "/model/attributes/vms/1/migrate", "attribute migrate of vm#1 is 4.0; it must be"},
		{`"clone":true`, `"clone":"true"`, 7, "/model/attributes/vms/0/clone", `attribute clone of web is "true"`},
		{`"boot":30`, `"boot":0`, 10, "/model/attributes/nodes/7/boot", "attribute boot of node#7 is 0"},
		{`"migrate":4`, `"migrate":null`, 8, "/model/attributes/vms/1/migrate", "expected a boolean, a number or a string, found null"},
		{`"migrate":4`, `"migrate":4,"migrate":5`, 8, "/model/attributes/vms/1/migrate", "duplicate key"},
		{`"tiny":1e-07`, `"tiny":1e999`, 8, "/model/attributes/vms/1/tiny", "1e999 is too large"},
		{`"tiny":1e-07`, `"tiny":99999999999999999999`, 8, "/model/attributes/vms/1/tiny", "is too large"},
		{`"9":{"template"`, `"8":{"template"`, 9, "/model/attributes/vms/8", "VM 8 is not declared in the mapping"},

		{`"right":1`, `"left":1`, 12, "/model/views/0/map/left", "duplicate"},
		{`"type":"vm","map":{"web":0,"alias":0,"new":9}`, `"type":"node","map":{}`, 13, "/model/views/1", "duplicate view"},
		{`"id":"net"`, `"id":"Net"`, 14, network + "/id", `unknown view id "Net" (did you mean "net"?)`},
		{`"id":5,"capacity"`, `"id":0,"capacity"`, 14, network + "/switches/1/id", "duplicate: switch 0 is declared twice"},
		{`"switch":5`, `"switch":6`, 16, network + "/links/1/switch", "switch 6 is not declared in the network"},
		{`"link":3`, `"link":4`, 18, network + "/routing/routes/0/links/1/link", "link 4 is not declared in the network"},
		{`"direction":"true"`, `"direction":"yes"`, 18, network + "/routing/routes/0/links/0/direction", "expected true or false"},
		{`"vms":{"0":4`, `"vms":{"0":-4`, 19, "/model/views/3/vms/0", "negative"},
		{`"vms":{"0":4`, `"vms":{"0":4,"00":4`, 19, "/model/views/3/vms/00", "duplicate key"},
		{`"defCapacity":8`, `"defCapacity":8.5`, 19, "/model/views/3/defCapacity", "expected an integer, found 8.5"},

		{`"id":"ban"`, `"id":"bann"`, 27, "/constraints/6/id", `unknown constraint id "bann" (did you mean "ban"?); if it is a plugin's`},
		{`"nodes":[1,7]`, `"nodes":[1,8]`, 27, "/constraints/6/nodes/1", "node 8 is not declared in the mapping"},
		{`"root","vm":3`, `"root","vm":3,"vm":1`, 29, "/constraints/8/vm", "duplicate key"},
		{`"root","vm":3`, `"root","vms":[3]`, 29, "/constraints/8", `the key "vm" is missing (there is "vms")`},
		{`{"id":"root","vm":3}`, `null`, 29, "/constraints/8", "expected an object, found null"},
		{`"parts":[[0,1],[3]]`, `"parts":[[0,1],[1]]`, 35, "/constraints/14", "vm#1 is in two groups"},
		{`"rc":"mem","amount":3`, `"rc":"ram","amount":3`, 37, "/constraints/16", `no resource "ram"`},
		{`"+00:05:00"`, `"5m"`, 44, "/constraints/23", `"5m" is neither an offset`},
		{`{"id":"root","vm":0}`, `{"id":"root","vm":77}`, 48, "/constraints/27/constraint/vm", "VM 77 is not declared"},
		{`"perNode"`, `"per_node"`, 49, "/constraints/28/per_node", `unknown key "per_node" (did you mean "perNode"?)`},
		{`"rcs":["mem"]`, `"rcs":["cpu"]`, 53, "/objective", `no resource "cpu"`},
		{`"id":"balance"`, `"id":"minMigrations"`, 53, "/objective/id", `(did you mean "minimizeMigrations"?)`},

		{`"readyVMs":[4]`, `"readyVMs":[4,]`, 5, "/model/mapping/readyVMs", "a comma must be followed by another item"},
		{`"readyVMs":[4]`, `"readyVMs":[4] // idle`, 5, "/model/mapping", "JSON has no comments"},
		{`Zoë`, "Zo\xeb", 8, "/model/attributes/vms/1/owner", "the file must be UTF-8"},
		{`0.05}}`, `0.05`, 54, "/objective", "the file ends in the middle"},
		{`0.05}}`, `0.05}}{}`, 53, "", "more JSON follows"},
	} {
		_, err := json.ReadInstance(strings.NewReader(edited(t, text, f.old, f.new)))
		f.check(t, err)
	}
}

func TestFaultsOfAPlan(t *testing.T) {
	text := sample(t, "plan")
	for _, f := range []fault{
		{`"bootNode"`, `"bootnode"`, 12, "/actions/0/id", `unknown action id "bootnode" (did you mean "bootNode"?)`},
		{`"substitutedVM"`, `"substituteVM"`, 16, "/actions/4/hooks/pre/0/id", `unknown event id "substituteVM"`},
		{`"newVm":9`, `"newVm":10`, 16, "/actions/4/hooks/pre/0/newVm", "VM 10 is not declared"},
		{`"post":[]`, `"after":[]`, 16, "/actions/4/hooks/after", `unknown hook "after"`},
		{`"bw":1000`, `"bw":-1`, 19, "/actions/7/bw", "negative"},
		{`[3],[4]`, `[3],[12]`, 24, "/dependencies/5/0", "12 is not from 0 to 11"},
		{`[3],[4]`, `[3]`, 24, "/dependencies", "there are 11 lists for 12 actions"},
	} {
		_, err := json.ReadPlan(strings.NewReader(edited(t, text, f.old, f.new)))
		f.check(t, err)
	}
}

func TestLimitsOfAModel(t *testing.T) {
	many := func(format string) string {
		var text strings.Builder
		for i := range 10_001 {
			fmt.Fprintf(&text, format, i)
		}
		return text.String()
	}
	const resource = `{"id":"shareableResource","rcId":"r%d","defCapacity":1,"defConsumption":1,"nodes":{},"vms":{}},`
	text := sample(t, "instance")
	for _, f := range []fault{
		{`"boot":30`, many(`"a%d":0,`) + `"boot":30`, 10, "/model/attributes/nodes/7/a10000", "limit of 10000 names of attributes"},
		{`"views":[`, `"views":[` + many(resource), 11, "/model/views/1000", "limit of 1000 views"},
	} {
		_, err := json.ReadInstance(strings.NewReader(edited(t, text, f.old, f.new)))
		f.check(t, err)
	}
}

func TestWrongKindOfFile(t *testing.T) {
	zipped := gzipped(t, sample(t, "instance"))
	for text, want := range map[string]string{
		sample(t, "plan"):                "line 1, column 1: this is a plan, where an instance belongs",
		`{"mapping":{}}`:                 "this is a model, where an instance belongs",
		`[]`:                             "expected an instance, which is an object, found an array",
		"":                               "the file is empty",
		" \n":                            "the file is empty",
		"model:\n  mapping: 1":           "not valid JSON",
		zipped[:len(zipped)/2]:           "the gzip data is damaged or cut short",
		zipped[:len(zipped)-2]:           "the gzip data is damaged or cut short",
		zipped[:3]:                       "the gzip data is damaged or cut short",
		strings.Repeat("[", 1<<20):       "nest deeper than the limit of 64",
		`{"\u001b[2J":{"a":tru}}`:        `at /\x1b[2J/a:`,
		"{\x00\"\x00m\x00\"\x00}\x00":    "UTF-16 with a byte-order mark",
		`{"model":{},"constraints":[0]}`: `the key "mapping" is missing`,
	} {
		_, err := json.ReadInstance(strings.NewReader(text))
		require.ErrorContains(t, err, want)
	}
	_, err := json.ReadPlan(strings.NewReader(sample(t, "instance")))
	require.ErrorContains(t, err, "this is an instance, where a plan belongs")
}
