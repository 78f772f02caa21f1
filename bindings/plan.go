package bindings

import (
	"context"
	"encoding/json"

	"pypto-go/internal/fault"
	"pypto-go/pkg/pypto"
)

// Python holds no handle to a plan, which a fork would break. It holds a vector of TopK's first
// eight arguments, and each call lowers them again.
func lower(arguments int) *pypto.Plan {
	var call topKCall
	a := integers(arguments)
	if err := call.read(a[0], a[1], a[2], a[3], a[4], a[5] != 0, a[6], a[7]); err != nil {
		panic(err)
	}
	return must(call.Explain())
}

// lengthyPlan is lengthy for the literal graph, which sorts all of its input.
func lengthyPlan(arguments int) bool {
	a := integers(arguments)
	return lengthy(a[0], a[2], -1, a[0])
}

func toJSON(value any) (string, error) {
	text, err := json.Marshal(value)
	return string(text), err
}

// DescribePlan checks a call, and returns its plan's outline as JSON.
func DescribePlan(arguments int) (text string, err error) {
	defer label(&err)
	defer fault.Catch(&err)
	plan, warning := lower(arguments), ""
	if err := plan.Warning(); err != nil {
		_, warning = forPython(err)
	}
	return toJSON(map[string]any{
		"Tile": plan.Tile().Extents(), "RowTiles": plan.RowTiles(), "Stages": plan.Stages(), "Host": plan.HostSchedule(),
		"Use": plan.BufferUse(), "UBBytes": plan.Target().UBBytes(), "Fits": plan.Fits(), "Warning": warning,
	})
}

// PlanNode returns a node, whose number is in range, as JSON.
func PlanNode(arguments, number int) (text string, err error) {
	defer label(&err)
	defer fault.Catch(&err)
	return toJSON(lower(arguments).Node(number))
}

// RunPlan runs the literal graph, into the valid parts of the outputs.
func RunPlan(arguments, values, indices int) (err error) {
	defer label(&err)
	defer fault.Catch(&err)
	plan := lower(arguments)
	best, places := tensor(values, integers(arguments)[2]), tensor(indices, int(pypto.Int32))
	return operationFunc(func(ctx context.Context) error {
		return plan.RunInto(ctx, &best, &places)
	}).run(lengthyPlan(arguments) || lengthy(indices, int(pypto.Int32), -1, indices))
}

// TracePlan fills one array for each output of each node. outputs is a vector of pairs: an array
// and its type.
func TracePlan(arguments, rowTile, outputs int) (err error) {
	defer label(&err)
	defer fault.Catch(&err)
	plan := lower(arguments)
	var arrays []pypto.Array
	for pairs := integers(outputs); len(pairs) > 0; pairs = pairs[2:] {
		arrays = append(arrays, array(pairs[0], pairs[1]))
	}
	return operationFunc(func(ctx context.Context) error {
		return plan.TraceInto(ctx, rowTile, arrays)
	}).run(lengthyPlan(arguments))
}

// SuggestTile returns a legal tile as JSON, for the vector of a shape.
func SuggestTile(shape, element, k, algo, target int) (text string, err error) {
	defer label(&err)
	defer fault.Catch(&err)
	tile := must(pypto.SuggestTileShape(integers(shape), pypto.DataType(element), k, pypto.TopKAlgo(algo), pypto.Target(target)))
	return toJSON(tile.Extents())
}
