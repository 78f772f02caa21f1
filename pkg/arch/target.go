// Package arch describes the Ascend NPU targets and detects the host CPU.
package arch

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"pypto-go/internal/fault"
)

// Target is an NPU architecture. Its value is the number in its name.
type Target int

// The known targets.
const (
	DAV3510 Target = 3510 // Ascend 950PR, 950DT
	DAV2201 Target = 2201 // Atlas A2, A3
	DAV2002 Target = 2002 // Atlas inference series, AI Core
	DAV1001 Target = 1001 // Atlas training series
	DAV3002 Target = 3002 // Atlas 200I/500 A2
)

// Targets returns the known targets.
func Targets() []Target { return []Target{DAV3510, DAV2201, DAV2002, DAV1001, DAV3002} }

var products = map[string]Target{"950": DAV3510, "950PR": DAV3510, "950DT": DAV3510, "A2": DAV2201, "A3": DAV2201}

// Parse reads a name such as "DAV_3510", or a product's short name such as "A2". The prefix is
// optional and letter case is free.
func Parse(name string) (Target, error) {
	upper := strings.ToUpper(strings.TrimSpace(name))
	if target, known := products[upper]; known {
		return target, nil
	}
	full := "DAV_" + strings.TrimPrefix(upper, "DAV_")
	for _, target := range Targets() {
		if target.String() == full {
			return target, nil
		}
	}
	return 0, fault.New(fault.Arch, "unknown NPU architecture %q; use one of %s, or a product: %s",
		name, fault.List(Targets()), fault.List(slices.Sorted(maps.Keys(products))))
}

func (t Target) String() string { return fmt.Sprintf("DAV_%d", int(t)) }

// UBBytes returns the size of the unified buffer, or 0 for an unknown target.
func (t Target) UBBytes() int {
	switch t {
	case DAV3510, DAV3002:
		return 253_952
	case DAV2201:
		return 196_608
	case DAV2002, DAV1001:
		return 262_144
	}
	return 0
}

// HasTopK reports whether PyPTO's TopK runs on the target.
func (t Target) HasTopK() bool { return t == DAV3510 || t == DAV2201 }

// HasRadixSelect reports whether the target has the RADIX_SELECT algorithm.
func (t Target) HasRadixSelect() bool { return t == DAV3510 }
