package exact

import "github.com/reseat-go/reseat/solver/internal/spec"

// A variable is one of a plan's decisions: what a VM does, a node's power, or a Choice atom.
type variable struct {
	kind  variableKind
	index int32
}

type variableKind int32

const (
	vmVariable variableKind = iota
	nodeVariable
	choiceVariable
	variableKinds
)

func ofVM(v spec.VM) variable { return variable{vmVariable, int32(v)} }

func ofNode(n spec.Node) variable { return variable{nodeVariable, int32(n)} }

func ofActor(a spec.Actor) variable {
	if a.VM != spec.NoVM {
		return ofVM(a.VM)
	}
	return ofNode(a.Node)
}

// ofAtom returns the variable that decides an atom, which must not be the constant.
func ofAtom(p *spec.Problem, atom int32) variable {
	switch a := &p.Atoms[atom]; {
	case a.AboutVM():
		return ofVM(a.VM)
	case a.Kind == spec.Online:
		return ofNode(a.Node)
	default:
		return variable{choiceVariable, atom}
	}
}

// A scope is the variables that an encoding may change. The others are held as
// they are in the base. Its VMs may go only to its nodes. The zero scope is empty.
type scope struct {
	whole bool
	vms   []spec.VM
	nodes []spec.Node
	// These are unused if the scope is whole.
	variables []variable
	has       map[variable]bool
}

func whole(p *spec.Problem) *scope {
	return &scope{whole: true, vms: upTo[spec.VM](len(p.VMs)), nodes: p.AllNodes}
}

func (s *scope) frees(x variable) bool { return s.whole || s.has[x] }

// add frees a variable, and with a VM the nodes that it uses in the base.
func (s *scope) add(x variable, b *base) {
	if s.frees(x) {
		return
	}
	if s.has == nil {
		s.has = map[variable]bool{}
	}
	s.has[x], s.variables = true, append(s.variables, x)
	if x.kind == nodeVariable {
		s.nodes = append(s.nodes, spec.Node(x.index))
	}
	if x.kind != vmVariable {
		return
	}
	v := spec.VM(x.index)
	s.vms = append(s.vms, v)
	if source := b.p.VMs[v].Source; source != spec.NoNode {
		s.add(ofNode(source), b)
	}
	for _, t := range b.tasksOf(spec.ActorOf(v)) {
		if t.To != spec.NoNode {
			s.add(ofNode(t.To), b)
		}
	}
}

// size estimates the number of pairs of a VM and a node that it may go to.
func (s *scope) size(p *spec.Problem) (size int) {
	for _, v := range s.vms {
		if t := &p.VMs[v]; t.Runs() && (t.Changes() || t.Methods != 0) {
			size += min(len(s.nodes), len(p.Candidates(v)))
		}
	}
	return size
}
