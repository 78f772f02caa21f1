package pypto

import (
	"cmp"
	"os"
	"sync"

	"pypto-go/internal/pool"
	"pypto-go/pkg/arch"
	"pypto-go/pkg/topk"
)

// TileShape is the extent of a tile on each axis. The zero value means that no tile is set.
type TileShape = topk.TileShape

var process struct {
	sync.Mutex
	settings  topk.Settings
	errTarget error // about PYPTO_NPU_ARCH, until a target is set
}

func init() {
	process.settings.Target, process.errTarget = arch.Parse(cmp.Or(os.Getenv("PYPTO_NPU_ARCH"), "DAV_3510"))
}

func currentSettings() (topk.Settings, error) {
	process.Lock()
	defer process.Unlock()
	return process.settings, process.errTarget
}

// SetVecTileShapes sets the tile for the whole process, and with it the rules about tiles.
// It takes one to four positive extents, or none to unset the tile.
func SetVecTileShapes(extents ...int) error {
	tile, err := topk.NewTileShape(extents...)
	if err == nil {
		process.Lock()
		defer process.Unlock()
		process.settings.Tile = tile
	}
	return err
}

// GetVecTileShapes returns the tile.
func GetVecTileShapes() TileShape {
	settings, _ := currentSettings()
	return settings.Tile
}

// SetNPUArch sets the target whose rules apply. It starts as PYPTO_NPU_ARCH, or else "DAV_3510".
func SetNPUArch(name string) error {
	target, err := arch.Parse(name)
	if err == nil {
		process.Lock()
		defer process.Unlock()
		process.settings.Target, process.errTarget = target, nil
	}
	return err
}

// SetNumThreads sets the most threads that one call uses.
// It starts as PYPTO_NUM_THREADS, or else GOMAXPROCS.
func SetNumThreads(count int) error { return pool.SetThreads(count) }
