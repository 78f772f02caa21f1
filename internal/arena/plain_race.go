//go:build race

package arena

import (
	"fmt"
	"reflect"
)

// requirePlain lets the race detector's run of the tests hold every caller of Make to its rule.
func requirePlain[T any]() {
	if t := reflect.TypeFor[T](); holdsPointers(t) {
		panic(fmt.Sprintf("%v holds pointers, so it belongs in Go's heap", t))
	}
}

func holdsPointers(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return holdsPointers(t.Elem())
	case reflect.Struct:
		for i := range t.NumField() {
			if holdsPointers(t.Field(i).Type) {
				return true
			}
		}
		return false
	}
	return t.Kind() > reflect.Complex128 // The kinds up to it are the numbers.
}
