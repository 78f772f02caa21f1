package device

import (
	"slices"

	"pypto-go/internal/array"
	"pypto-go/internal/engine"
	"pypto-go/pkg/arch"
	"pypto-go/pkg/dtype"
	"pypto-go/pkg/tileop"
)

// Opcode names a tile operator.
type Opcode string

// The operators that TopK is lowered to.
const (
	OpBitSort      Opcode = "OP_BITSORT"
	OpTiledMrgSort Opcode = "OP_TILEDMRGSORT"
	OpExtract      Opcode = "OP_EXTRACT"
	OpRadixSelect  Opcode = "OP_RADIX_SELECT"
)

// defaultChunk is the graph's chunk of the last axis when no tile is set.
const defaultChunk = 4096

// Plan is a TopK lowered to the graph of one tile of rows. Nodes are worked out on demand,
// as a graph can have a hundred million.
type Plan struct {
	request Request
	target  arch.Target
	tile    TileShape
	rows    []int // a tile's extents on the axes before the last
	chunk   int
	// lists[level] counts the sorted lists after that many levels of merging across chunks.
	lists []int
}

// Lower checks the request and returns its plan.
func Lower(r *Request, s *Settings) (*Plan, error) {
	if err := Check(r, s); err != nil {
		return nil, err
	}
	p, last := &Plan{request: *r, target: s.Target, tile: s.Tile}, len(r.Shape)-1
	p.request.Shape, p.request.Valid = slices.Clone(r.Shape), slices.Clone(r.valid())
	if p.tile.rank == 0 && r.Algo == RadixSelect {
		p.tile = r.rowTile(r.Shape[last])
	} else if p.tile.rank == 0 {
		p.tile = r.rowTile(tileop.Padded(max(r.K, min(r.Shape[last], defaultChunk))))
	}
	extents, _ := r.tileRows(p.tile)
	p.rows, p.chunk = extents[:last], tileop.Padded(p.tile.extents[last])
	p.lists = []int{array.CeilDiv(r.Shape[last], p.chunk)}
	for count := p.lists[0]; count > 1; {
		count = array.CeilDiv(count, 4)
		p.lists = append(p.lists, count)
	}
	return p, nil
}

// Target returns the target that the plan was checked against.
func (p *Plan) Target() arch.Target { return p.target }

// Tile returns the tile that was set or, without one, the tile of one row that the graph assumes.
func (p *Plan) Tile() TileShape { return p.tile }

// RowTiles returns the number of tiles of rows, each of which runs the graph.
func (p *Plan) RowTiles() int {
	count := 1
	for i, extent := range p.rows {
		count *= array.CeilDiv(p.request.Shape[i], extent)
	}
	return count
}

// BufferUse returns what one tile of rows takes of the unified buffer.
func (p *Plan) BufferUse() BufferUse { return p.request.bufferUse(p.tile) }

// Fits reports whether that leaves room in the target's unified buffer.
func (p *Plan) Fits() bool { return p.BufferUse().fits(p.target) }

// HostSchedule says what Selection prunes or fuses in place of the graph.
func (p *Plan) HostSchedule() string {
	r, operators := &p.request, "OP_BITSORT, OP_TILEDMRGSORT and OP_EXTRACT"
	if r.Algo == RadixSelect {
		operators = "OP_RADIX_SELECT"
	}
	length := r.Valid[len(p.rows)]
	if length == 0 {
		return "has no valid element to read, and only fills the outputs"
	}
	return engine.Describe(length, min(r.K, length), r.DType.Size(), operators)
}

// Stage is nodes of one kind at one depth of the graph.
type Stage struct {
	Op    Opcode
	Count int
}

// Stages returns the graph in outline, from input to outputs.
func (p *Plan) Stages() []Stage {
	if p.request.Algo == RadixSelect {
		return []Stage{{OpRadixSelect, 1}}
	}
	stages := []Stage{{OpBitSort, p.lists[0]}, {OpTiledMrgSort, p.lists[0]}}
	for level := 1; level < len(p.lists); level++ {
		stages = append(stages, Stage{OpTiledMrgSort, p.merges(level)})
	}
	return append(stages, Stage{OpExtract, 2})
}

// merges counts the nodes of a level: a last list that is left alone moves up unmerged.
func (p *Plan) merges(level int) int { return (p.lists[level-1] + 2) / 4 }

// NodeCount returns the number of nodes.
func (p *Plan) NodeCount() int {
	count := 0
	for _, stage := range p.Stages() {
		count += stage.Count
	}
	return count
}

// Node is one operator of the graph.
type Node struct {
	Op         Opcode
	Inputs     []int // earlier nodes; none if it reads the input tile
	Outputs    []Output
	Attributes map[string]int
}

// Output is a result of a node. A list of records is FP32 pairs of a value and an index's bits.
type Output struct {
	DType dtype.Type
	Shape []int
}

// step is a node as the executor needs it.
type step struct {
	op         Opcode
	first, end int // the columns whose elements reach it
	inputs     []int
	maskMode   int
}

// listLength returns the records that a sort or a merge leaves.
func (s step) listLength(k int) int {
	if s.op == OpBitSort {
		return s.end - s.first
	}
	return min(k, s.end-s.first)
}

// Node returns the node with a number below NodeCount. Nodes are numbered in the order they run.
func (p *Plan) Node(number int) Node {
	s, r := p.step(number), &p.request
	output := func(t dtype.Type, length int) Output { return Output{t, append(slices.Clone(p.rows), length)} }
	values, indices, order := output(r.DType, r.K), output(dtype.Int32, r.K), 0
	if r.Largest {
		order = 1
	}
	node := Node{Op: s.op, Inputs: s.inputs}
	switch s.op {
	case OpBitSort:
		node.Outputs = []Output{output(r.DType, 2*s.listLength(r.K))}
		node.Attributes = map[string]int{"offset": s.first, "largest": order}
	case OpTiledMrgSort:
		node.Outputs = []Output{output(r.DType, 2*s.listLength(r.K))}
		node.Attributes = map[string]int{"k": r.K, "merge_size": tileop.RunLength}
	case OpExtract:
		node.Outputs = [][]Output{{values}, {indices}}[s.maskMode]
		node.Attributes = map[string]int{"k": r.K, "mask_mode": s.maskMode}
	case OpRadixSelect:
		node.Outputs = []Output{values, indices}
		node.Attributes = map[string]int{"k": r.K, "largest": order}
	}
	return node
}

func (p *Plan) step(number int) step {
	length := p.request.Shape[len(p.rows)]
	if p.request.Algo == RadixSelect {
		return step{op: OpRadixSelect, end: length}
	}
	covering := func(op Opcode, list, columns int, inputs ...int) step {
		return step{op: op, first: list * columns, end: min((list+1)*columns, length), inputs: inputs}
	}
	if number < 2*p.lists[0] {
		if number%2 == 0 {
			return covering(OpBitSort, number/2, p.chunk)
		}
		return covering(OpTiledMrgSort, number/2, p.chunk, number-1)
	}
	number -= 2 * p.lists[0]
	for level := 1; level < len(p.lists); level++ {
		if number < p.merges(level) {
			var inputs []int
			for list := 4 * number; list < min(4*number+4, p.lists[level-1]); list++ {
				inputs = append(inputs, p.producer(level-1, list))
			}
			return covering(OpTiledMrgSort, number, p.chunk<<(2*level), inputs...)
		}
		number -= p.merges(level)
	}
	return step{op: OpExtract, end: length, inputs: []int{p.producer(len(p.lists)-1, 0)}, maskMode: number}
}

// producer returns the node that makes a list of a level.
func (p *Plan) producer(level, list int) int {
	switch {
	case level == 0:
		return 2*list + 1
	case list == p.merges(level):
		return p.producer(level-1, 4*list)
	}
	number := 2*p.lists[0] + list
	for earlier := 1; earlier < level; earlier++ {
		number += p.merges(earlier)
	}
	return number
}
