//go:build !race

package topk

const underRaceDetector = false
