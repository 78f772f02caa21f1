//go:build !race

package arena

func requirePlain[T any]() {}
