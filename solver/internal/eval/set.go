package eval

// indexSet is a set of small integers with constant-time changes and a dense list.
type indexSet[T ~int32] struct {
	list  []T
	place []int32 // one more than the index in list
}

func newIndexSet[T ~int32](size int) indexSet[T] { return indexSet[T]{place: make([]int32, size)} }

func (x *indexSet[T]) has(item T) bool { return x.place[item] != 0 }

func (x *indexSet[T]) index(item T) (int, bool) { return int(x.place[item]) - 1, x.has(item) }

func (x *indexSet[T]) add(item T) {
	if !x.has(item) {
		x.list = append(x.list, item)
		x.place[item] = int32(len(x.list))
	}
}

// remove puts the last item in the place of the removed one.
func (x *indexSet[T]) remove(item T) {
	if i, ok := x.index(item); ok {
		last := x.list[len(x.list)-1]
		x.list[i], x.place[last] = last, int32(i+1)
		x.list, x.place[item] = x.list[:len(x.list)-1], 0
	}
}

func (x *indexSet[T]) set(item T, member bool) {
	if member {
		x.add(item)
	} else {
		x.remove(item)
	}
}

// tally counts by key, in memory proportional to what it counts.
type tally struct {
	dense  []int32
	sparse map[int]int32
}

// newTally returns a tally of keys below limit, of which about size will be in use.
func newTally(limit, size int) *tally {
	if limit <= 64*size {
		return &tally{dense: make([]int32, limit)}
	}
	return &tally{sparse: make(map[int]int32, size)}
}

func (t *tally) of(key int) int32 {
	if t.sparse == nil {
		return t.dense[key]
	}
	return t.sparse[key]
}

func (t *tally) add(key int, amount int32) {
	switch count := t.of(key) + amount; {
	case t.sparse == nil:
		t.dense[key] = count
	case count == 0:
		delete(t.sparse, key)
	default:
		t.sparse[key] = count
	}
}
