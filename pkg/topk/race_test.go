//go:build race

package topk

const underRaceDetector = true
