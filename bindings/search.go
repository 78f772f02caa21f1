package bindings

import (
	"pypto-go/internal/search"
	"pypto-go/pkg/dtype"
)

// In this file bias is absent or a contiguous float64 vector, and allowed absent or one of bools.

func itemsOf(items, bias, prepared Operand, metric string) search.Items {
	return search.Items{Vectors: items.array(), Metric: must(search.ParseMetric(metric)), Bias: list[float64](bias), Prepared: list[byte](prepared)}
}

// ScoreType returns the type of a search's scores, for those of its queries and its items.
func ScoreType(metric string, queries, items int) (int, error) {
	scoreType, err := must(search.ParseMetric(metric)).ScoreType(dtype.Type(queries), dtype.Type(items))
	return int(scoreType), err
}

// Search is pypto.host.search and, with prepared, Index.search. For a chunk of the items, firstID
// is the id of its first; otherwise it is -1.
func Search(queries, items, bias, prepared, allowed, excludedStarts, excludedIDs Operand, metric string, k, firstID int, scores, indices Operand) error {
	job := search.Search{
		Items: itemsOf(items, bias, prepared, metric), Queries: queries.array(), K: k, Allowed: list[uint8](allowed),
		Excluded: exclusions(excludedStarts, excludedIDs), IsChunk: firstID >= 0, FirstID: max(firstID, 0),
	}
	if indices.absent() {
		_, err := job.Check()
		return err
	}
	slots := queries.rows() * k
	job.Scores, job.Indices = scores.output(slots), indices.output(slots)
	pairs := float64(queries.rows()) * float64(items.rows())
	return run(&job, job.RunContext, items.work()*(1+float64(queries.rows())/8)+4*pairs+32*float64(slots))
}

// PreparedBytes returns the room that an Index needs beside so many items.
func PreparedBytes(metric string, count, length int) (int, error) {
	return search.PreparedBytes(must(search.ParseMetric(metric)), count, length), nil
}

// Prepare checks an Index's items from the row checked on, and quantises them from done on.
func Prepare(items, bias, prepared Operand, metric string, checked, done int) error {
	job := search.Preparation{Items: itemsOf(items, bias, prepared, metric), Checked: checked, Done: done}
	return run(&job, job.RunContext, 4*items.work()*float64(items.rows()-done)/float64(items.rows()+1))
}
