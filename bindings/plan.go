package bindings

import (
	"context"
	"encoding/json"
	"unsafe"

	"pypto-go/internal/array"
	"pypto-go/internal/fault"
	"pypto-go/pkg/pypto"
)

// Python holds no handle to a plan, which a fork would break. It holds TopK's first seven
// arguments, and each call lowers them again.
func lower(input, declared Operand, k, dim int, largest bool, algo int, settings Operand) *pypto.Plan {
	var call topKCall
	call.read(input, declared, k, dim, largest, algo, settings)
	return must(call.Explain())
}

func toJSON(value any) (string, error) {
	text, err := json.Marshal(value)
	return string(text), err
}

// DescribePlan checks a call, and returns its plan's outline as JSON.
func DescribePlan(input, declared Operand, k, dim int, largest bool, algo int, settings Operand) (string, error) {
	plan, warning := lower(input, declared, k, dim, largest, algo, settings), ""
	if err := plan.Warning(); err != nil {
		_, warning = fault.ForPython(err)
	}
	return toJSON(map[string]any{
		"Tile": plan.Tile().Extents(), "RowTiles": plan.RowTiles(), "Stages": plan.Stages(), "Host": plan.HostSchedule(),
		"Use": plan.BufferUse(), "UBBytes": plan.Target().UBBytes(), "Fits": plan.Fits(), "Warning": warning,
	})
}

// PlanNode returns a node, whose number is in range, as JSON.
func PlanNode(input, declared Operand, k, dim int, largest bool, algo int, settings Operand, number int) (string, error) {
	return toJSON(lower(input, declared, k, dim, largest, algo, settings).Node(number))
}

// RunPlan runs the literal graph, which sorts all of its input, into the valid parts of the outputs.
func RunPlan(input, declared Operand, k, dim int, largest bool, algo int, settings, values, indices Operand) error {
	plan, best, places := lower(input, declared, k, dim, largest, algo, settings), values.tensor(), indices.tensor()
	return closure(func(ctx context.Context) error {
		return plan.RunInto(ctx, &best, &places)
	}).run(selecting(input, -1, input) + selecting(indices, -1, indices))
}

// TracePlan writes each output of each node to a buffer of bytes, from its place in starts on.
func TracePlan(input, declared Operand, k, dim int, largest bool, algo int, settings Operand, rowTile int, buffer, starts Operand) error {
	plan, bytes, places := lower(input, declared, k, dim, largest, algo, settings), list[byte](buffer), list[int](starts)
	var outputs []array.Array
	for node := 0; len(outputs) < len(places); node++ {
		for _, made := range plan.Node(node).Outputs {
			data := unsafe.SliceData(bytes[places[len(outputs)]:])
			outputs = append(outputs, array.Contiguous(unsafe.Pointer(data), made.DType, made.Shape...))
		}
	}
	return closure(func(ctx context.Context) error {
		return plan.TraceInto(ctx, rowTile, outputs)
	}).run(selecting(input, -1, input))
}

// SuggestTile returns a legal tile as JSON, for the vector of a shape.
func SuggestTile(shape Operand, element, k, algo, target int) (string, error) {
	tile := must(pypto.SuggestTileShape(list[int](shape), pypto.DataType(element), k, pypto.TopKAlgo(algo), pypto.Target(target)))
	return toJSON(tile.Extents())
}
