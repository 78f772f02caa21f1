package tileop

import (
	"math/rand/v2"
	"slices"
	"testing"

	"pypto-go/internal/array"
	"pypto-go/internal/simd"
)

func TestALongMergePollsBetweenItsParts(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	queue := func(length int, first, mostFall Record) []Record {
		records := make([]Record, length)
		for i := range records {
			records[i], first = first, first-Record(random.Uint64N(uint64(mostFall)+1))
		}
		return records
	}
	const top = 1 << 60
	for name, queues := range map[string][2][]Record{
		"interleaved": {queue(array.PollGap+32, top, 2), queue(array.PollGap+7, top, 2)},
		"first wins":  {queue(array.PollGap+64, top, 2), queue(array.PollGap, top/2, 2)},
		"second wins": {queue(5, top/2, 2), queue(2*array.PollGap, top, 2)},
		"all ties":    {queue(array.PollGap/2, top, 0), queue(2*array.PollGap, top, 0)},
	} {
		a, b, polls := queues[0], queues[1], 0
		got, want := make([]Record, len(a)+len(b)), make([]Record, len(a)+len(b))
		simd.Merge(want, a, b)
		if Poll(func() { polls++ }).merge(got, a, b); !slices.Equal(got, want) || polls != 2 {
			t.Errorf("%s: the merge is wrong, or its %d polls are not 2", name, polls)
		}
	}
}

func TestRadixSelectOfSeveralParts(t *testing.T) {
	var scratch Scratch
	defer scratch.Free()
	const n, k = array.PollGap + 1000, array.PollGap + 45
	keys, polls := make([]int32, n), 0
	for i := range keys {
		keys[i] = int32(i)
	}
	records, mask := RadixSelect(func() { polls++ }, &scratch, keys, k)
	for rank, record := range records {
		if record.Tag(mask) != n-1-rank {
			t.Fatalf("rank %d has the position %d", rank, record.Tag(mask))
		}
	}
	if len(records) != k || polls == 0 {
		t.Errorf("%d records after %d polls", len(records), polls)
	}
}
