package simd

import (
	"math"
	"unsafe"
)

// A panel holds PanelItems items across the lanes of its lines. A PanelLine has four bytes of each item,
// and two lines make a stride.

// PanelLine is four bytes of each item of a panel.
type PanelLine [PanelItems][4]uint8

// Header stands before the lines of quantised items. Such an item is about its scale times its
// codes, and a line holds each code plus 128. The kernels leave all but Scales to the caller.
type Header struct {
	Scales, Addends  [PanelItems]float32
	Residual, Length float64
	_                [48]byte
}

// Lines returns the lines that follow the header.
func (h *Header) Lines(count int) []PanelLine {
	return unsafe.Slice((*PanelLine)(unsafe.Add(unsafe.Pointer(h), Size[Header]())), count)
}

// Streams are four places to prefetch from, Gap bytes apart. A core draws about a third more from
// memory in four streams than in one.
type Streams struct{ First, Gap uintptr }

// Measures are sums of squares: of each centred item, and of what rounding took from its codes.
type Measures struct{ Squares, Residuals [PanelItems]float32 }

// Quantise fills a panel from rows of float32 that start pitch bytes apart. It multiplies each by
// its factor, adds the negated centre, and rounds to codes from -127 to 127. The centre's length is
// the rows', a multiple of 4. It prefetches as many bytes as the rows hold.
func Quantise(panel *Header, m *Measures, scratch []float32, rows unsafe.Pointer, pitch int, factors *[PanelItems]float32, negated []float32, ahead Streams) {
	require(len(negated) > 0 && len(negated)%4 == 0 && len(scratch) >= Group*len(negated))
	if quantise(unsafe.Pointer(panel), address(scratch), rows, address(negated), unsafe.Pointer(factors), unsafe.Pointer(m), pitch, len(negated)/4, ahead.First, ahead.Gap) {
		return
	}
	lines, centred := panel.Lines(len(negated)/4), scratch[:len(negated)]
	for item := range PanelItems {
		var squares, residuals [2]float32
		peak := math.Float32bits(LeastPeak)
		for j, x := range unsafe.Slice((*float32)(unsafe.Add(rows, item*pitch)), len(negated)) {
			y := mulAdd(x, factors[item], negated[j])
			centred[j], squares[j%2], peak = y, mulAdd(y, y, squares[j%2]), max(peak, math.Float32bits(y)&math.MaxInt32)
		}
		inverse := 127 / math.Float32frombits(peak)
		for j, y := range centred {
			const magic = 0x1p23 + 128
			z := float32(y * inverse)
			rounded := float32(z + magic)
			residual := z - (rounded - magic)
			lines[j/4][item][j%4], residuals[j%2] = uint8(math.Float32bits(rounded)), mulAdd(residual, residual, residuals[j%2])
		}
		panel.Scales[item], m.Squares[item], m.Residuals[item] = 1/inverse, squares[0]+squares[1], residuals[0]+residuals[1]
	}
}

// mulAdd is a fused multiply and add, but for a second rounding that hardly ever shows.
func mulAdd(a, b, c float32) float32 { return float32(float64(a)*float64(b) + float64(c)) }

// Narrow writes src * factor + negated.
func Narrow(dst []float32, src []float64, factor float64, negated []float64) {
	require(len(dst) >= len(src) && len(negated) >= len(src))
	if len(src) >= PartialSums && narrow(address(dst), address(src), address(negated), math.Float64bits(factor), len(src)) {
		return
	}
	for j, x := range src {
		dst[j] = float32(math.FMA(x, factor, negated[j]))
	}
}

// Interleave fills lines, a multiple of 4, from rows of bytes that start pitch bytes apart.
// It prefetches as many bytes as it writes.
func Interleave(lines []PanelLine, rows unsafe.Pointer, pitch int, ahead Streams) {
	require(len(lines) > 0 && len(lines)%4 == 0)
	if interleave(address(lines), rows, pitch, len(lines)/4, ahead.First, ahead.Gap) {
		return
	}
	for j := range lines {
		for item := range PanelItems {
			lines[j][item] = *(*[4]uint8)(unsafe.Add(rows, item*pitch+4*j))
		}
	}
}
