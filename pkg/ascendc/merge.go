package ascendc

import (
	"fmt"
	"math/bits"

	"pypto-go/internal/arena"
	"pypto-go/internal/fault"
	"pypto-go/internal/simd"
	"pypto-go/pkg/dtype"
	"pypto-go/pkg/tileop"
)

const (
	mostQueues   = 4
	longestQueue = 4095
	allQueues    = 1<<mostQueues - 1
)

// MrgSort4Info describes a merge.
type MrgSort4Info struct {
	// ElementLengths counts each queue's proposals or records, 0 to 4095.
	ElementLengths [4]int

	// IfExhaustedSuspension stops the merge after the last item of any valid queue.
	// An empty queue has no last item, and stops nothing.
	IfExhaustedSuspension bool

	// ValidBit has a bit set for each queue that takes part: 3, 7 or 15.
	ValidBit int

	// RepeatTimes is 1 to 255. Above 1 it needs four equal queues in one buffer, and no suspension.
	RepeatTimes int
}

// Merged is what a merge did.
type Merged struct {
	Elements int    // written to dst; when measuring, the room needed even by a merge that suspends
	Consumed [4]int // the items that one repeat took from each queue
}

// lengths returns those of the valid queues.
func (info *MrgSort4Info) lengths() []int {
	return info.ElementLengths[:bits.OnesCount(uint(info.ValidBit))]
}

// check applies the rules that do not depend on the given buffers, only on their number.
func (info *MrgSort4Info) check(buffers int) error {
	for i, length := range info.ElementLengths {
		if err := checkRange(fmt.Sprintf("element_lengths[%d]", i), length, 0, longestQueue); err != nil {
			return err
		}
	}
	if info.ValidBit != 3 && info.ValidBit != 7 && info.ValidBit != allQueues {
		return fault.New(fault.Parameter,
			"valid_bit=%d is not allowed; use 3, 7 or 15 for the first two, three or four queues", info.ValidBit)
	}
	if valid := len(info.lengths()); buffers != 1 && (buffers < valid || buffers > mostQueues) {
		return fault.New(fault.Parameter,
			"valid_bit=%d merges %d queues, but %d are given; pass each valid queue, and at most four", info.ValidBit, valid, buffers)
	}
	return info.checkRepeats(buffers)
}

func (info *MrgSort4Info) checkRepeats(buffers int) error {
	if err := checkRange("repeat_times", info.RepeatTimes, 1, mostRepeats); err != nil || info.RepeatTimes == 1 {
		return err
	}
	var need string
	switch n := info.ElementLengths[0]; {
	case info.ElementLengths != [4]int{n, n, n, n}:
		need = fmt.Sprintf("equal element_lengths, not %s", fault.List(info.ElementLengths[:]))
	case info.ValidBit != allQueues:
		need = fmt.Sprintf("valid_bit=15, not %d", info.ValidBit)
	case info.IfExhaustedSuspension:
		need = "if_exhausted_suspension to be off"
	case buffers != 1:
		need = fmt.Sprintf("contiguous queues in one array, not in %d", buffers)
	default:
		return nil
	}
	return fault.New(fault.Parameter, "repeat_times=%d needs %s; or make one call for each merge", info.RepeatTimes, need)
}

// typeOf returns the first queue's type, which the others must share.
func typeOf(queues []Buffer) dtype.Type {
	if len(queues) == 0 {
		return 0
	}
	return queues[0].DType
}

// merger is a merge whose info is checked. It numbers the items of all its sources in one series.
type merger struct {
	info      MrgSort4Info
	format    itemFormat
	sources   []Buffer
	counts    []int // the items to read from each source
	perRepeat int
}

func merge(dst Buffer, queues []Buffer, info MrgSort4Info, format itemFormat) (Merged, error) {
	m := merger{info: info, format: format, counts: info.lengths()}
	for _, length := range m.counts {
		m.perRepeat += length
	}
	if len(queues) == 1 {
		m.counts = []int{m.items()}
	}
	m.sources = queues[:len(m.counts)]
	if err := m.checkSources(); err != nil {
		return Merged{}, err
	}
	var result Merged
	room, err := fill(dst, m.items()*format.width, typeOf(queues), m.sources, func(scratch *tileop.Scratch) {
		result = m.run(scratch, dst)
	})
	if dst.absent() {
		result.Elements = room
	}
	return result, err
}

func (m *merger) items() int { return m.perRepeat * m.info.RepeatTimes }

func (m *merger) checkSources() error {
	types := floats
	for i, source := range m.sources {
		name := "queues"
		if len(m.sources) > 1 {
			name = fmt.Sprintf("queues[%d]", i)
		}
		if err := source.check(name, 0, types...); err != nil {
			return err
		}
		if held := source.length() / m.format.width; held < m.counts[i] {
			return fault.New(fault.Parameter,
				"%s holds %d records, but the merge reads %d; pass a longer buffer, or lower element_lengths or repeat_times",
				name, held, m.counts[i])
		}
		types = []dtype.Type{source.DType}
	}
	return nil
}

func (m *merger) run(scratch *tileop.Scratch, dst Buffer) (result Merged) {
	records := m.pack(scratch)
	for repeat := range m.info.RepeatTimes {
		m.requireSorted(records, repeat)
	}
	merged := arena.Make[tileop.Record](scratch, m.perRepeat)
	for repeat := range m.info.RepeatTimes {
		first := repeat * m.perRepeat
		tileop.TiledMrgSort(nil, scratch, merged, m.queues(records, repeat)...)
		written, consumed := m.write(dst, merged, first)
		result = Merged{(first + written) * m.format.width, consumed}
	}
	return result
}

// pack returns a record for each item. The tags make ties go to the earlier queue.
func (m *merger) pack(scratch *tileop.Scratch) []tileop.Record {
	keys := roomForKeys(scratch, m.items())
	for i, source := range m.sources {
		keys = m.format.appendKeys(scratch, keys, source, m.counts[i])
	}
	records := arena.Make[tileop.Record](scratch, tileop.Padded(len(keys)))
	simd.Pack(records, keys, tileop.FloatLayout(), 0)
	return records
}

func (m *merger) queues(records []tileop.Record, repeat int) (queues [][]tileop.Record) {
	records = records[repeat*m.perRepeat:]
	for _, length := range m.info.lengths() {
		queues, records = append(queues, records[:length]), records[length:]
	}
	return queues
}

// requireSorted panics with a refusal, which run returns.
func (m *merger) requireSorted(records []tileop.Record, repeat int) {
	for number, queue := range m.queues(records, repeat) {
		for i := 1; i < len(queue); i++ {
			if queue[i] > queue[i-1] {
				panic(fault.New(fault.Parameter,
					"queue %d is not sorted: its record %d beats the one before; sort it by descending score, NaN first",
					repeat*mostQueues+number, i))
			}
		}
	}
}

// write moves the items of the repeat that starts at first, until the merge ends or suspends.
func (m *merger) write(dst Buffer, merged []tileop.Record, first int) (written int, consumed [4]int) {
	lengths := m.info.lengths()
	for _, record := range merged {
		item := record.Tag(tagMask)
		source, from := locate(item, m.counts)
		m.format.move(dst, first+written, m.sources[source], from)
		queue, _ := locate(item-first, lengths)
		written++
		if consumed[queue]++; m.info.IfExhaustedSuspension && consumed[queue] == lengths[queue] {
			break
		}
	}
	return written, consumed
}

// locate finds a position in parts that lie back to back.
func locate(position int, lengths []int) (part, offset int) {
	for ; position >= lengths[part]; part++ {
		position -= lengths[part]
	}
	return part, position
}
