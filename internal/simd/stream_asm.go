//go:build amd64 || arm64

package simd

import "unsafe"

const hasStreamKernels = true

// The kernels are called by name: through a table, every argument would escape to the heap.

func maximaVector[K Key, E Bits](keys []K, elements []E, c *Codec, g Grid) {
	dst, src := address(keys), address(elements)
	blockBytes, dstStride, srcStride := g.Block*Size[E](), g.DstStride*Size[K](), g.SrcStride*Size[E]()
	switch size := Size[E](); {
	case size == 1:
		maximaInt8(dst, src, c, g.Rows, g.Blocks, blockBytes, dstStride, srcStride)
	case size == 2 && c.float:
		maximaFloat16(dst, src, c, g.Rows, g.Blocks, blockBytes, dstStride, srcStride)
	case size == 2:
		maximaInt16(dst, src, c, g.Rows, g.Blocks, blockBytes, dstStride, srcStride)
	case size == 4 && c.float:
		maximaFloat32(dst, src, c, g.Rows, g.Blocks, blockBytes, dstStride, srcStride)
	case size == 4:
		maximaInt32(dst, src, c, g.Rows, g.Blocks, blockBytes, dstStride, srcStride)
	case size == 8 && c.float:
		maximaFloat64(dst, src, c, g.Rows, g.Blocks, blockBytes, dstStride, srcStride)
	case size == 8:
		maximaInt64(dst, src, c, g.Rows, g.Blocks, blockBytes, dstStride, srcStride)
	}
}

func encodeVector[K Key, E Bits](keys []K, elements []E, c *Codec, runs []Run, length int) {
	if len(runs) == 0 {
		return
	}
	dst, src := address(keys), address(elements)
	switch size := Size[E](); {
	case size == 1:
		encodeInt8(dst, src, c, &runs[0], len(runs), length)
	case size == 2 && c.float:
		encodeFloat16(dst, src, c, &runs[0], len(runs), length)
	case size == 2:
		encodeInt16(dst, src, c, &runs[0], len(runs), length)
	case size == 4 && c.float:
		encodeFloat32(dst, src, c, &runs[0], len(runs), length)
	case size == 4:
		encodeInt32(dst, src, c, &runs[0], len(runs), length)
	case size == 8 && c.float:
		encodeFloat64(dst, src, c, &runs[0], len(runs), length)
	case size == 8:
		encodeInt64(dst, src, c, &runs[0], len(runs), length)
	}
}

//go:noescape
func maximaInt8(dst, src unsafe.Pointer, codec *Codec, rows, blocks, blockBytes, dstStride, srcStride int)

//go:noescape
func maximaInt16(dst, src unsafe.Pointer, codec *Codec, rows, blocks, blockBytes, dstStride, srcStride int)

//go:noescape
func maximaInt32(dst, src unsafe.Pointer, codec *Codec, rows, blocks, blockBytes, dstStride, srcStride int)

//go:noescape
func maximaInt64(dst, src unsafe.Pointer, codec *Codec, rows, blocks, blockBytes, dstStride, srcStride int)

//go:noescape
func maximaFloat16(dst, src unsafe.Pointer, codec *Codec, rows, blocks, blockBytes, dstStride, srcStride int)

//go:noescape
func maximaFloat32(dst, src unsafe.Pointer, codec *Codec, rows, blocks, blockBytes, dstStride, srcStride int)

//go:noescape
func maximaFloat64(dst, src unsafe.Pointer, codec *Codec, rows, blocks, blockBytes, dstStride, srcStride int)

//go:noescape
func encodeInt8(dst, src unsafe.Pointer, codec *Codec, runs *Run, count, length int)

//go:noescape
func encodeInt16(dst, src unsafe.Pointer, codec *Codec, runs *Run, count, length int)

//go:noescape
func encodeInt32(dst, src unsafe.Pointer, codec *Codec, runs *Run, count, length int)

//go:noescape
func encodeInt64(dst, src unsafe.Pointer, codec *Codec, runs *Run, count, length int)

//go:noescape
func encodeFloat16(dst, src unsafe.Pointer, codec *Codec, runs *Run, count, length int)

//go:noescape
func encodeFloat32(dst, src unsafe.Pointer, codec *Codec, runs *Run, count, length int)

//go:noescape
func encodeFloat64(dst, src unsafe.Pointer, codec *Codec, runs *Run, count, length int)
