package ascendc

import (
	"cmp"

	"pypto-go/pkg/arch"
	"pypto-go/pkg/dtype"
	"pypto-go/pkg/tileop"
)

// RecordBytes is the size of a record: the score at offset 0 and a uint32 index at offset 4.
// A buffer of records has the scores' type. The two bytes after an FP16 score are written as zero.
const RecordBytes = 8

const indexOffset = 4

var recordTargets = []arch.Target{arch.DAV3510, arch.DAV2201, arch.DAV3002}

func recordFormat(score dtype.Type) itemFormat {
	if score == dtype.FP16 {
		return itemFormat{width: RecordBytes / 2, unused: 1}
	}
	return itemFormat{width: RecordBytes / 4}
}

// Sort32 sorts each 32 scores, with their indices, into records. index is Uint32, or Int32 bits.
func Sort32(target arch.Target, dst, src, index Buffer, repeat int) (int, error) {
	count := repeat * tileop.RunLength
	if err := cmp.Or(
		checkTarget("sort32", target, recordTargets...),
		checkRange("repeat", repeat, 0, mostRepeats),
		src.check("src", count, floats...),
		index.check("index", count, dtype.Uint32, dtype.Int32),
	); err != nil {
		return 0, err
	}
	return fill(dst, count*recordFormat(src.DType).width, src.DType, []Buffer{src, index}, func(scratch *tileop.Scratch) {
		bareScores.sortGroups(scratch, src, count, tileop.RunLength, func(to, from int) {
			record := dst.Bytes[to*RecordBytes:][:RecordBytes]
			clear(record)
			copy(record, src.span(from, 1))
			copy(record[indexOffset:], index.span(from, 1))
		})
	})
}

// MrgSort is MrgSort4 for queues of records.
func MrgSort(target arch.Target, dst Buffer, queues []Buffer, info MrgSort4Info) (Merged, error) {
	if err := cmp.Or(checkTarget("mrg_sort", target, recordTargets...), info.check(len(queues))); err != nil {
		return Merged{}, err
	}
	return merge(dst, queues, info, recordFormat(typeOf(queues)))
}
