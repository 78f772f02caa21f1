package pypto

import (
	"cmp"
	"os"
	"sync"

	"pypto-go/internal/device"
	"pypto-go/internal/pool"
	"pypto-go/internal/simd"
	"pypto-go/pkg/arch"
)

// TileShape is the extent of a tile on each axis. The zero value means that no tile is set.
type TileShape = device.TileShape

// NewTileShape returns the tile with one to four positive extents, or no tile for none.
func NewTileShape(extents ...int) (TileShape, error) { return device.NewTileShape(extents...) }

// Target is an NPU architecture.
type Target = arch.Target

// Settings is the state that the rules depend on, as a value: the Target, the Tile, and Lenient,
// which allows tiles that exceed the device's buffers.
type Settings = device.Settings

var process struct {
	sync.Mutex
	settings  Settings
	errTarget error // about PYPTO_NPU_ARCH, until a target is set
}

func init() {
	process.settings.Target, process.errTarget = arch.Parse(cmp.Or(os.Getenv("PYPTO_NPU_ARCH"), "DAV_3510"))
}

// CurrentSettings returns the process's settings. The error is that of a bad PYPTO_NPU_ARCH.
func CurrentSettings() (Settings, error) {
	process.Lock()
	defer process.Unlock()
	return process.settings, process.errTarget
}

// SetVecTileShapes sets the tile for the whole process, and with it the rules about tiles.
// It takes one to four positive extents, or none to unset the tile.
func SetVecTileShapes(extents ...int) error {
	tile, err := device.NewTileShape(extents...)
	if err == nil {
		process.Lock()
		defer process.Unlock()
		process.settings.Tile = tile
	}
	return err
}

// GetVecTileShapes returns the tile.
func GetVecTileShapes() TileShape {
	settings, _ := CurrentSettings()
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

// SetStrict chooses whether a tile that exceeds the device's buffers is refused, as at the start,
// or only has a Warning.
func SetStrict(strict bool) {
	process.Lock()
	defer process.Unlock()
	process.settings.Lenient = !strict
}

// Configure applies values of PYPTO_ISA and PYPTO_NUM_THREADS in place of those that the process
// started with. No call may run meanwhile. A bad value is reported by the calls that need it.
func Configure(isa, threads string) {
	simd.Configure(isa)
	pool.Configure(threads)
}

// HostISA names the instruction set of the kernels in use.
func HostISA() (string, error) {
	isa, err := simd.ISA()
	return string(isa), err
}

// GetNumThreads returns the most threads that one call uses.
func GetNumThreads() (int, error) { return pool.Threads() }

// SetNumThreads sets the most threads that one call uses.
// It starts as PYPTO_NUM_THREADS, or else GOMAXPROCS.
func SetNumThreads(count int) error { return pool.SetThreads(count) }
