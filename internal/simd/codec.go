package simd

// Codec maps elements to keys. The kernels read its fields by offset.
//
// An integer's key is its bits XOR flip. A byte's is also clamped, which ties a bool's truths. A
// float's key is its magnitude with its sign, which ties the zeros, plus an offset. The offset wraps
// the NaNs of both signs round to one end of the range, where a clamp ties them. No float
// instruction is used, so the FPU's mode has no say.
type Codec struct {
	flip, offset, floor, ceiling int64
	float                        bool
}

// IntegerCodec returns the codec of an integer of size bytes.
func IntegerCodec(size int, signed, largest bool) Codec {
	c := Codec{floor: -1 << (8*size - 1), ceiling: 1<<(8*size-1) - 1}
	if !signed {
		c.flip = -1 << (8*size - 1)
	}
	if !largest {
		c.flip = ^c.flip
	}
	return c
}

// BoolCodec returns the codec of a byte that is true unless it is 0.
func BoolCodec(largest bool) Codec {
	c := IntegerCodec(1, false, largest)
	if largest {
		c.ceiling = c.floor + 1
	} else {
		c.floor = c.ceiling - 1
	}
	return c
}

// FloatCodec returns the codec of a float of size bytes whose +inf has the given bits.
func FloatCodec(size int, infinity uint64, largest, nanBest bool) Codec {
	lowest, inf := int64(-1)<<(8*size-1), int64(infinity)
	c := Codec{floor: lowest, ceiling: ^lowest, float: true}
	if !largest {
		c.flip = lowest
	}
	if nanBest {
		c.offset = lowest + inf
		c.ceiling = c.offset + inf + 1
	} else {
		c.offset = ^lowest - inf
		c.floor = c.offset - inf - 1
	}
	return c
}

// kind is the codec's number among the kernels that have one for each direction of floats.
func (c *Codec) kind() int { return One(c.float) + One(c.float && c.flip != 0) }

// KeyOf returns the key of one element.
func KeyOf[E Bits](c *Codec, element E) int64 {
	if c.float {
		return c.clamp(roughFloatKey(element, E(c.flip), E(c.offset)))
	}
	return c.clamp(signed(element ^ E(c.flip)))
}

func (c *Codec) clamp(rough int64) int64 { return min(max(rough, c.floor), c.ceiling) }

func roughFloatKey[E Bits](element, flip, offset E) int64 {
	negative := E(signed(element^flip) >> 63)
	return signed((element&(^E(0)>>1) ^ negative) - negative + offset)
}

func signed[E Bits](element E) int64 {
	spare := 64 - 8*Size[E]()
	return int64(element) << spare >> spare
}
