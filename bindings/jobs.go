package bindings

import (
	"context"
	"unsafe"

	"pypto-go/internal/fault"
	"pypto-go/pkg/pypto"
)

// input is the array with the id place or, given the vector of a shape and then strides as layout,
// the torch tensor at the address place.
func input(place, layout, element int) pypto.Array {
	if layout == 0 {
		return array(place, element)
	}
	fields := integers(layout)
	rank := len(fields) / 2
	return pypto.Array{Data: unsafe.Add(nil, place), DType: pypto.DataType(element), Shape: fields[:rank], Strides: fields[rank:]}
}

func size(a *pypto.Array) float64 {
	count := 1.0
	for _, length := range a.Shape {
		count *= float64(length)
	}
	return count
}

// A job's outputs are new and contiguous. They come as ids of NumPy arrays or, with byAddress, as
// the addresses of torch tensors.
func output(place int, byAddress bool) unsafe.Pointer {
	if byAddress {
		return unsafe.Add(nil, place)
	}
	return headerOf(place).data
}

// listOf reads all the elements of a contiguous array, unless id is 0.
func listOf[T any](id int) []T {
	if id == 0 {
		return nil
	}
	if elements(id) == 0 {
		return []T{}
	}
	return unsafe.Slice((*T)(headerOf(id).data), elements(id))
}

// finish runs a job that takes some nanoseconds at a slow pace.
func finish[O any, P operation[O]](job *O, nanoseconds float64, run func(context.Context) error) error {
	if nanoseconds > mostInline {
		return detach[O, P](*job)
	}
	return run(context.Background())
}

// Sample is pypto.host.sample. Each parameter is a number, and then 0 or a contiguous array of
// float64, or of int64 for topK, with an entry for each row.
func Sample(
	logits, layout, element int,
	temperature float64, temperatures, topK, topKs int, topP float64, topPs int,
	minP float64, minPs int, uniform float64, uniforms int,
	indices, logProbs int, byAddress bool,
) (err error) {
	defer label(&err)
	defer fault.Catch(&err)
	job := pypto.Sampling{Logits: input(logits, layout, element), Indices: output(indices, byAddress), LogProbs: output(logProbs, byAddress)}
	job.Temperature.All, job.Temperature.Each = temperature, listOf[float64](temperatures)
	job.TopK.All, job.TopK.Each = topK, listOf[int](topKs)
	job.TopP.All, job.TopP.Each = topP, listOf[float64](topPs)
	job.MinP.All, job.MinP.Each = minP, listOf[float64](minPs)
	job.Uniform.All, job.Uniform.Each = uniform, listOf[float64](uniforms)
	return finish(&job, 8*size(&job.Logits), job.RunContext)
}

// Route is pypto.host.route. bias is 0, or of the weights' type.
func Route(
	logits, layout, element, bias, biasLayout int,
	k int, sigmoid bool, groups, keepGroups, groupTop int, normalize bool, scale float64,
	weights, indices int, byAddress bool,
) (err error) {
	defer label(&err)
	defer fault.Catch(&err)
	job := pypto.Routing{
		Logits: input(logits, layout, element), K: k, Sigmoid: sigmoid, Groups: groups, KeepGroups: keepGroups, GroupTop: groupTop,
		Normalize: normalize, Scale: scale, Weights: output(weights, byAddress), Indices: output(indices, byAddress),
	}
	if bias != 0 {
		job.Bias = input(bias, biasLayout, element)
	}
	return finish(&job, 8*size(&job.Logits), job.RunContext)
}

// SegmentTopK is pypto.host.segment_topk. offsets is a contiguous int64 vector.
func SegmentTopK(vector, element, offsets, k int, largest bool, nan, values, indices int, byAddress bool) (err error) {
	defer label(&err)
	defer fault.Catch(&err)
	job := pypto.Segments{
		Input: array(vector, element), Offsets: integers(offsets), K: k,
		Largest: largest, NaNFirst: pypto.NaNOrder(nan).Leads(largest),
		Values: output(values, byAddress), Indices: output(indices, byAddress),
	}
	return finish(&job, 2*size(&job.Input)+16*float64(len(job.Offsets))*float64(k), job.RunContext)
}

// RunningStep is a method of pypto.host.RunningTopK. From scores to excluded come the contiguous
// arrays of its state. An action takes a block or the two parts of a result; the others are 0.
func RunningStep(
	k int, largest bool, nan, element, scores, ids, tallies, excludedFrom, excluded int,
	action, block, layout, offset, values, indices int, byAddress bool,
) (err error) {
	defer label(&err)
	defer fault.Catch(&err)
	job := pypto.RunningStep{Action: action, Offset: offset}
	job.K, job.Largest, job.NaNFirst = k, largest, pypto.NaNOrder(nan).Leads(largest)
	job.Scores, job.IDs, job.Tallies = array(scores, element), output(ids, false), output(tallies, false)
	job.ExcludedFrom, job.Excluded = integers(excludedFrom), integers(excluded)
	if block != 0 {
		job.Block = input(block, layout, element)
	} else {
		job.Values, job.Indices = output(values, byAddress), output(indices, byAddress)
	}
	return finish(&job, 2*size(&job.Block)+16*size(&job.Scores), job.RunContext)
}
