package bindings

import (
	"encoding/json"
	"time"

	"pypto-go/internal/fault"
	"pypto-go/pkg/dtype"
	"pypto-go/pkg/topk"
)

// Python holds no handle to a plan, which a fork would break. It holds a vector of TopK's first
// eight arguments, and each call lowers them again.
func lower(arguments int) (*topk.Plan, topk.Array, error) {
	a := integers(arguments)
	request := readRequest(a[0], a[1], a[2], a[3], a[4], a[5] != 0, a[6])
	settings, err := readSettings(a[7])
	if err != nil {
		return nil, topk.Array{}, err
	}
	plan, err := topk.Lower(&request, &settings)
	return plan, array(a[0], a[2]), err
}

func toJSON(value any) (string, error) {
	text, err := json.Marshal(value)
	return string(text), err
}

// DescribePlan returns a plan's outline as JSON.
func DescribePlan(arguments int) (text string, err error) {
	defer label(&err)
	defer fault.Catch(&err)
	plan, _, err := lower(arguments)
	if err != nil {
		return "", err
	}
	return toJSON(map[string]any{
		"Tile": plan.Tile().Extents(), "RowTiles": plan.RowTiles(), "Stages": plan.Stages(),
		"Use": plan.BufferUse(), "UBBytes": plan.Target().UBBytes(), "Host": plan.HostSchedule(),
	})
}

// PlanNode returns a node, whose number is in range, as JSON.
func PlanNode(arguments, number int) (text string, err error) {
	defer label(&err)
	defer fault.Catch(&err)
	plan, _, err := lower(arguments)
	if err != nil {
		return "", err
	}
	return toJSON(plan.Node(number))
}

// RunPlan runs an instalment of the literal graph, from a row tile on, as TopK does.
func RunPlan(arguments, values, indices, first int) (next int, err error) {
	defer label(&err)
	defer fault.Catch(&err)
	plan, input, err := lower(arguments)
	if err != nil {
		return 0, err
	}
	// Doubling the tiles between looks at the clock keeps an instalment within twice its time.
	for start, tiles := time.Now(), 1; err == nil && first < plan.RowTiles() && time.Since(start) < instalment; tiles *= 2 {
		end := min(first+tiles, plan.RowTiles())
		err = plan.Run(input, array(values, int(input.DType)), array(indices, int(dtype.Int32)), first, end)
		first = end
	}
	return first % plan.RowTiles(), err
}

// TracePlan fills one array for each output of each node. outputs is a vector of pairs: an array
// and its type.
func TracePlan(arguments, rowTile, outputs int) (err error) {
	defer label(&err)
	defer fault.Catch(&err)
	plan, input, err := lower(arguments)
	if err != nil {
		return err
	}
	var arrays []topk.Array
	for pairs := integers(outputs); len(pairs) > 0; pairs = pairs[2:] {
		arrays = append(arrays, array(pairs[0], pairs[1]))
	}
	return plan.Trace(input, rowTile, arrays)
}

// SuggestTile returns a legal tile as JSON, for the vector of a format and a shape.
func SuggestTile(declared, element, k, algo, settings int) (text string, err error) {
	defer label(&err)
	defer fault.Catch(&err)
	request := readRequest(0, declared, element, k, -1, true, algo)
	current, err := readSettings(settings)
	if err != nil {
		return "", err
	}
	tile, err := topk.SuggestTile(&request, current.Target)
	if err != nil {
		return "", err
	}
	return toJSON(tile.Extents())
}
