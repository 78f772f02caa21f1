package vec

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"
	"strings"
)

// Tables is the constants of an assembly file, each once.
type Tables struct{ contents []string }

// Symbol returns the name of the table with the given bytes, a multiple of 8.
func (t *Tables) Symbol(bytes []byte) string {
	number := slices.Index(t.contents, string(bytes))
	if number < 0 {
		number, t.contents = len(t.contents), append(t.contents, string(bytes))
	}
	return fmt.Sprint("table", number)
}

// Text returns the tables' definitions.
func (t *Tables) Text() string {
	var text strings.Builder
	for number, bytes := range t.contents {
		for at := 0; at < len(bytes); at += 8 {
			fmt.Fprintf(&text, "\nDATA table%d<>+%d(SB)/8, $0x%016x", number, at, binary.LittleEndian.Uint64([]byte(bytes[at:at+8])))
		}
		fmt.Fprintf(&text, "\nGLOBL table%d<>(SB), RODATA|NOPTR, $%d\n", number, len(bytes))
	}
	return text.String()
}

// CompressOrders returns, for each mask of lanes, the numbers of the parts that move to the front,
// where a lane has so many parts.
func CompressOrders(lanes, parts int) (orders []byte) {
	for mask := range uint(1) << lanes {
		order := make([]byte, 0, lanes*parts)
		for rest := mask; rest != 0; rest &= rest - 1 {
			for part := range parts {
				order = append(order, byte(bits.TrailingZeros(rest)*parts+part))
			}
		}
		orders = append(orders, order[:cap(order)]...)
	}
	return orders
}
