package sqlite

// #include "bridge.h"
import "C"

import (
	"io"
	"runtime/cgo"
	"unsafe"
)

// Source is the bytes of a database that never changes.
type Source interface {
	io.ReaderAt
	Size() int64
}

// file is a Source as one connection sees it. SQLite carries only error codes, so the cause of
// a failed read waits here.
type file struct {
	source Source
	failed error
}

//export musterRead
func musterRead(handle C.uintptr_t, to unsafe.Pointer, size C.int, offset C.i64) C.int {
	f := cgo.Handle(handle).Value().(*file)
	if _, err := f.source.ReadAt(unsafe.Slice((*byte)(to), size), int64(offset)); err != nil {
		f.failed = err
		return C.SQLITE_IOERR
	}
	return C.SQLITE_OK
}

//export musterSize
func musterSize(handle C.uintptr_t) C.i64 {
	return C.i64(cgo.Handle(handle).Value().(*file).source.Size())
}
