package service_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reseat-go/reseat/balancer/service"
	"github.com/reseat-go/reseat/constraint"
	"github.com/reseat-go/reseat/json"
)

const instanceText = `{
  "model": {
    "mapping": {
      "onlineNodes": {"0": {"runningVMs": [0], "sleepingVMs": []}, "1": {"runningVMs": [1], "sleepingVMs": []}},
      "offlineNodes": [], "readyVMs": []
    },
    "attributes": {"vms": {}, "nodes": {}},
    "views": [{"id": "services",
      "addresses": [{"node": 0, "ip": "10.0.0.0"}, {"node": 1, "ip": "10.0.0.1"}],
      "frontEnds": [{"protocol": "http", "domain": "Shop.Test", "port": 80, "vms": [0, 1]}]}]
  },
  "constraints": [{"id": "inService", "protocol": "http", "domain": "shop.test", "port": 80, "min": 1}],
  "objective": {"id": "minimizeMTTR"}
}`

func registry(t *testing.T) *json.Registry {
	r, err := json.NewRegistry(service.Plugin().Codecs...)
	require.NoError(t, err)
	return r
}

func TestJSONBothWays(t *testing.T) {
	inst, err := registry(t).ReadInstance(strings.NewReader(instanceText))
	require.NoError(t, err)
	assert.True(t, inst.Model.Equal(cluster(t, 2, 0, 1)))
	assert.Equal(t, []constraint.Constraint{service.InService(shop(), 1)}, inst.Constraints)

	// What has left the model must leave the file too, or it could not be read.
	inst.Model.Kill(1)
	inst.Model.RemoveNode(1)
	var text bytes.Buffer
	require.NoError(t, registry(t).WriteInstance(&text, inst))
	again, err := registry(t).ReadInstance(&text)
	require.NoError(t, err)
	assert.True(t, again.Model.Equal(cluster(t, 1, 0)))
	assert.Equal(t, inst.Constraints, again.Constraints)
}

func TestJSONFaultsAreNamed(t *testing.T) {
	for _, c := range []struct{ old, replacement, want string }{
		{`10.0.0.1`, `10.0.1`, `"10.0.1" is not an IPv4 or IPv6 address`},
		{`10.0.0.1`, `0.0.0.0`, "not that of one host"},
		{`"node": 1`, `"node": 0`, "has an address already"},
		{`, {"node": 1, "ip": "10.0.0.1"}`, ``, "node#1 has no address"},
		{`"port": 80`, `"port": 65616`, "65616 is not a port"},
		{`Shop.Test`, `shop;test`, "is not a host name"},
		{`"http"`, `"udp"`, "neither http nor tcp"},
		{`[0, 1]`, `[0, 7]`, "frontEnds/0/vms/1"},
		{`shop.test`, `shap.test`, "no services view with that front end"},
	} {
		_, err := registry(t).ReadInstance(strings.NewReader(strings.Replace(instanceText, c.old, c.replacement, 1)))
		assert.ErrorContains(t, err, c.want)
	}
}
