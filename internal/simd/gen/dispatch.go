package main

import (
	"fmt"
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
}

// dispatch holds one architecture's kernels, by the name of their family.
type dispatch map[string][]variant

// generate adds a family's kernels for the target with the given number.
func (d dispatch) generate(t vec.Target, set int, family kernel.Family) {
	family.Variants(t, func(body func(*vec.Func), by ...int) {
		v := variant{family.Name + t.Name(), set}
		for _, value := range by {
			v = variant{fmt.Sprint(v.symbol, "x", value), v.number<<selectorBits | value}
		}
		vec.Generate(t, v.symbol, family.Parameters, family.Results, body)
		d[family.Name] = append(d[family.Name], v)
	})
}

// source returns the prototypes and a switch for each family. Through a table of functions, every
// argument would escape to the heap.
func (d dispatch) source() string {
	var text strings.Builder
	if len(d) == 0 {
		text.WriteString("//go:build !amd64 && !arm64\n\n")
	}
	text.WriteString("package simd\n\nimport \"unsafe\"\n")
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
	fmt.Fprintf(text, "\nfunc %s(%s) (%s) {\nswitch %s {\n", family.Name, parameters, family.Results, number)
	for _, v := range variants {
		call := fmt.Sprintf("%s(%s)", v.symbol, strings.Join(vec.Names(family.Parameters), ", "))
		if family.Results != "" {
			call = strings.Join(vec.Names(family.Results), ", ") + " = " + call
		}
		fmt.Fprintf(text, "case %#x:\n%s\n", v.number, call)
	}
	text.WriteString("default:\nrequire(false)\n}\n")
	if family.Results != "" {
		text.WriteString("return\n")
	}
	text.WriteString("}\n")
}
