package kernel

import "pypto-go/internal/simd/gen/vec"

// The offsets of simd.Codec's fields.
const (
	codecFlip = 8 * iota
	codecOffset
	codecFloor
	codecCeiling
)

// codec is simd.Codec in registers, for elements that are widened to the lanes of their keys.
// Signedness, direction, the float format and the place of NaN are numbers in it, so seven kinds
// of element serve every dtype.
type codec struct {
	vec.Lanes
	elementSize                            int
	float                                  bool
	flip, signBits, offset, floor, ceiling vec.Vector
}

// forElements returns the variants of a family that is chosen by "size, float".
func forElements(body func(c codec)) func(vec.Target, AddVariant) {
	return func(_ vec.Target, add AddVariant) {
		for size := 1; size <= 8; size *= 2 {
			for float := range min(size, 2) {
				add(func(f *vec.Func) { body(loadCodec(f, size, float == 1)) }, size, float)
			}
		}
	}
}

func loadCodec(f *vec.Func, elementSize int, float bool) codec {
	c, fields := codec{Lanes: f.Lanes(max(4, elementSize)), elementSize: elementSize, float: float}, f.Argument("codec")
	field := func(offset int) vec.Vector { return f.SplatFrom(c.Size, vec.At(fields, offset)) }
	if c.clamps() {
		c.floor, c.ceiling = field(codecFloor), field(codecCeiling)
	}
	if !float {
		c.flip = c.raise(field(codecFlip))
		return c
	}
	// A float's flip is negative or 0. As -1 or 0, it negates with the help of the offset.
	zero := c.Constant(0)
	c.flip, c.signBits = f.Select(c.Size, c.Compare(zero, vec.Greater, field(codecFlip)), c.Constant(-1), zero), c.Lowest()
	c.offset = c.Do(vec.Sub, c.raise(field(codecOffset)), c.flip)
	return c
}

// clamps reports whether several elements may have one key: NaNs, or the truths of a bool.
func (c codec) clamps() bool { return c.float || c.elementSize == 1 }

// raise moves narrow elements to the top of their lanes, where they wrap as they should.
func (c codec) raise(v vec.Vector) vec.Vector {
	return c.Shift(vec.ShiftLeft, v, 8*(c.Size-c.elementSize))
}

// foldNarrow brings the greatest of the elements that share a lane to its top.
func (c codec) foldNarrow(v vec.Vector) vec.Vector {
	for shift := 16; shift >= 8*c.elementSize; shift /= 2 {
		v = c.F.Binary(vec.Max, c.elementSize, v, c.Shift(vec.ShiftLeft, v, shift))
	}
	return v
}

// load reads the elements for a vector of keys.
func (c codec) load(from vec.Address) vec.Vector {
	if c.elementSize < c.Size {
		return c.F.LoadWidened(from, c.elementSize, c.Size, false)
	}
	return c.F.Load(from)
}

// rough returns raised keys, in which NaNs still differ from each other.
func (c codec) rough(elements vec.Vector) vec.Vector {
	if !c.float {
		return c.Do(vec.Xor, c.raise(elements), c.flip)
	}
	signed := c.F.SignedMagnitude(c.Size, c.raise(elements), c.signBits)
	return c.Do(vec.Add, c.Do(vec.Xor, signed, c.flip), c.offset)
}

// finish turns rough keys into keys. It keeps their order, so it may follow a maximum.
func (c codec) finish(rough vec.Vector) vec.Vector {
	keys := c.Shift(vec.ShiftRightSigned, rough, 8*(c.Size-c.elementSize))
	if c.clamps() {
		return c.Clamp(keys, c.floor, c.ceiling)
	}
	return keys
}

// groupAddresses returns where the elements lie for each vector of a Group of keys.
func (c codec) groupAddresses(src vec.Scalar) (addresses []vec.Address) {
	for lane := 0; lane < Group; lane += c.Count() {
		addresses = append(addresses, vec.At(src, lane*c.elementSize))
	}
	return addresses
}

// raisedFinish returns finish for the keys of a tile, which stay at the top of their lanes.
func (c codec) raisedFinish() func(rough vec.Vector) vec.Vector {
	if !c.clamps() {
		return func(rough vec.Vector) vec.Vector { return rough }
	}
	floor, ceiling := c.raise(c.floor), c.raise(c.ceiling)
	return func(rough vec.Vector) vec.Vector { return c.Clamp(rough, floor, ceiling) }
}
