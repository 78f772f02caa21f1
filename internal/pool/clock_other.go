//go:build !windows

package pool

import "time"

var epoch = time.Now()

func clock() time.Duration { return time.Since(epoch) }
