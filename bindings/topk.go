package bindings

import (
	"pypto-go/internal/fault"
	"pypto-go/pkg/arch"
	"pypto-go/pkg/dtype"
	"pypto-go/pkg/topk"
)

// readSettings reads the vector of the target, strictness and the tile's extents.
func readSettings(id int) (topk.Settings, error) {
	fields := integers(id)
	tile, err := topk.NewTileShape(fields[2:]...)
	return topk.Settings{Target: arch.Target(fields[0]), Tile: tile, Lenient: fields[1] == 0}, err
}

// readRequest takes the valid part of a tensor, and the vector of its format and shape.
// Either may be 0: declared for a plain array, and input if all of the shape is valid.
func readRequest(input, declared, element, k, dim int, largest bool, algo int) topk.Request {
	r := topk.Request{DType: dtype.Type(element), K: k, Dim: dim, Largest: largest, Algo: topk.Algo(algo)}
	if input != 0 {
		r.Shape = array(input, element).Shape
	}
	if declared != 0 {
		fields := integers(declared)
		r.Format, r.Shape, r.Valid = topk.Format(fields[0]), fields[1:], r.Shape
	}
	return r
}

// TopK checks a pypto.topk call and runs an instalment of it, from a row on. It returns the next
// instalment's row, or 0 when it is done. If values is 0 it only checks.
func TopK(input, declared, element, k, dim int, largest bool, algo, settings, values, indices, row int) (next int, err error) {
	defer label(&err)
	defer fault.Catch(&err)
	request := readRequest(input, declared, element, k, dim, largest, algo)
	current, err := readSettings(settings)
	if err == nil {
		err = topk.Check(&request, &current)
	}
	if err != nil || values == 0 {
		return 0, err
	}
	selection := topk.Selection{
		Input: array(input, element), Values: array(values, element), Indices: array(indices, int(dtype.Int32)),
		K: k, Axis: -1, Largest: largest, Algo: request.Algo,
	}
	return selection.RunFrom(row, instalment)
}
