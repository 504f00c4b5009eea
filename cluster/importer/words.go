package importer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reseat-go/reseat/cluster"
)

// meaning is a value, and the folded words for it. The first is the one that messages offer.
type meaning[T any] struct {
	value T
	words string
}

// In each of these, an empty cell has the first value.
var (
	nodeStates = []meaning[cluster.NodeState]{
		{cluster.Up, "up online on poweredon running connected active enabled ready ok"},
		{cluster.Cordoned, "cordoned disabled"},
		{cluster.Maintenance, "maintenance maintenancemode inmaintenance"},
		{cluster.Standby, "standby"},
		{cluster.Off, "off poweredoff stopped shutdown"},
		// Only the very word declares that a node is dead, and lets its VMs start elsewhere.
		{cluster.Failed, "failed"},
		{cluster.Unreachable, "unreachable offline down disconnected notresponding unknown"},
	}
	vmStates = []meaning[cluster.VMState]{
		{cluster.Running, "running on poweredon up active online started paused"},
		{cluster.Stopped, "stopped off poweredoff down shutoff shutdown halted inactive offline suspended saved"},
		{cluster.Pending, "pending planned"},
	}
	booleans = []meaning[bool]{
		{false, "no false n 0 falsch faux falso"},
		{true, "yes true y 1 x wahr vrai verdadero"},
	}
)

// lookUp reads a cell that is one of a few words.
func lookUp[T any](t *table, r row, column int, meanings []meaning[T]) (T, error) {
	text := r.at(column).text
	word, offered := fold(text), []string{}
	for _, m := range meanings {
		words := strings.Fields(m.words)
		if text == "" || slices.Contains(words, word) {
			return m.value, nil
		}
		offered = append(offered, words[0])
	}
	return meanings[0].value, t.fault(r, column, fmt.Errorf("is none of %s: change it, or rename the column to make a label of it", strings.Join(offered, ", ")))
}
