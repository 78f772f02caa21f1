package tileop

// ExtractValues is OP_EXTRACT with mask mode 0. It copies from row the elements at the records'
// tags, so that values are exact to the bit whatever their keys dropped.
func ExtractValues[E Bits](values, row []E, records []Record, mask Record) {
	for i, record := range records[:len(values)] {
		values[i] = row[record.Tag(mask)]
	}
}

// ExtractIndices is OP_EXTRACT with mask mode 1. It writes the records' tags.
func ExtractIndices[I Index](indices []I, records []Record, mask Record) {
	for i, record := range records[:len(indices)] {
		indices[i] = I(record.Tag(mask))
	}
}
