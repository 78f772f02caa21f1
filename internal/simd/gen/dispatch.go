package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"pypto-go/internal/simd/gen/kernel"
	"pypto-go/internal/simd/gen/vec"
)

// selectorBits is the room for each of a family's By in the number that its dispatch switches on.
const selectorBits = 10

// variant is a generated kernel.
type variant struct {
	symbol string
	number int
	extras []string // the CPU flags that it needs beyond its instruction set's
}

// dispatch holds one architecture's kernels, by the name of their family.
type dispatch map[string][]variant

// generate adds the kernels of the target with the given number, and returns the CPU flags that
// its instruction set demands.
func (d dispatch) generate(t vec.Target, set int) []string {
	demanded := map[string]bool{}
	for _, optional := range []bool{false, true} {
		for _, family := range kernel.Families {
			if family.Optional == optional {
				family.Variants(t, func(body func(*vec.Func), by ...int) { d.add(t, set, family, demanded, body, by) })
			}
		}
	}
	return slices.Sorted(maps.Keys(demanded))
}

func (d dispatch) add(t vec.Target, set int, family kernel.Family, demanded map[string]bool, body func(*vec.Func), by []int) {
	v := variant{symbol: family.Name + t.Name(), number: set}
	for _, value := range by {
		v.symbol, v.number = fmt.Sprint(v.symbol, "x", value), v.number<<selectorBits|value
	}
	for _, better := range d[family.Name] {
		if better.number == v.number {
			v.symbol = better.symbol + "Plain"
		}
	}
	needs := vec.Generate(t, v.symbol, family.Parameters, family.Results, body)
	if !family.Optional {
		maps.Copy(demanded, needs)
	}
	v.extras = slices.DeleteFunc(slices.Sorted(maps.Keys(needs)), func(flag string) bool { return demanded[flag] })
	d[family.Name] = append(d[family.Name], v)
}

// source returns the prototypes and a switch for each family. Through a table of functions, every
// argument would escape to the heap.
func (d dispatch) source() string {
	var text strings.Builder
	if len(d) == 0 {
		text.WriteString("//go:build !amd64 && !arm64\n\n")
	}
	text.WriteString("package simd\n\nimport \"unsafe\"\n")
	if len(d) > 0 {
		text.WriteString("import \"golang.org/x/sys/cpu\"\n")
	}
	for _, family := range kernel.Families {
		writeSwitch(&text, family, d[family.Name])
		for _, v := range d[family.Name] {
			fmt.Fprintf(&text, "\n//go:noescape\nfunc %s(%s) (%s)\n", v.symbol, family.Parameters, family.Results)
		}
	}
	return text.String()
}

func writeSwitch(text *strings.Builder, family kernel.Family, variants []variant) {
	parameters, number := family.Parameters, "active"
	if family.By != "" {
		parameters = family.By + " int, " + parameters
	}
	for _, name := range vec.Names(family.By) {
		number = fmt.Sprintf("(%s<<%d | %s)", number, selectorBits, name)
	}
	results, otherwise := family.Results, "require(false)"
	if family.Optional {
		results, otherwise = "bool", "return false"
	}
	fmt.Fprintf(text, "\nfunc %s(%s) (%s) {\nswitch %s {\n", family.Name, parameters, results, number)
	for i, v := range variants {
		if i == 0 || v.number != variants[i-1].number {
			fmt.Fprintf(text, "case %#x:\n", v.number)
		}
		text.WriteString(v.call(family))
	}
	fmt.Fprintf(text, "}\n%s\n", otherwise)
	if family.Results != "" {
		text.WriteString("return\n")
	}
	text.WriteString("}\n")
}

// call returns the statements that run the variant and return, if the CPU can.
func (v variant) call(family kernel.Family) string {
	call := fmt.Sprintf("%s(%s)", v.symbol, strings.Join(vec.Names(family.Parameters), ", "))
	switch {
	case len(v.extras) > 0:
		return fmt.Sprintf("if extended && cpu.%s {\n%s\nreturn true\n}\n", strings.Join(v.extras, " && cpu."), call)
	case family.Optional:
		return call + "\nreturn true\n"
	case family.Results != "":
		return "return " + call + "\n"
	}
	return call + "\nreturn\n"
}
