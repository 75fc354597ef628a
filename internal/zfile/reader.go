package zfile

import (
	"encoding/binary"
	"fmt"
	"io"
	"slices"
)

// Reader reads a seekable file's content at any offset, decoding only the frames that it needs.
// It is safe for concurrent use.
type Reader struct {
	file  io.ReaderAt
	cache *Cache
	id    uint32
	// packed and plain are where each frame starts in the file and in the content, and where the last ends.
	packed, plain []int64
}

// NewReader reads the seek table of a file of the given size.
func NewReader(file io.ReaderAt, size int64, cache *Cache) (*Reader, error) {
	table, err := readTable(file, size)
	if err != nil {
		return nil, err
	}
	frames := len(table) / entrySize
	r := &Reader{file: file, cache: cache, id: cache.readers.Add(1), packed: make([]int64, frames+1), plain: make([]int64, frames+1)}
	for i := range frames {
		packed, plain := binary.LittleEndian.Uint32(table[i*entrySize:]), binary.LittleEndian.Uint32(table[i*entrySize+4:])
		if plain == 0 || plain > MaxFrame || packed > 2*MaxFrame {
			return nil, fmt.Errorf("%w: frame %d has an impossible size", ErrDamaged, i)
		}
		r.packed[i+1], r.plain[i+1] = r.packed[i]+int64(packed), r.plain[i]+int64(plain)
	}
	if r.packed[frames]+int64(headerSize+len(table)+footerSize) != size {
		return nil, fmt.Errorf("%w: the seek table does not add up to the file's size", ErrDamaged)
	}
	return r, nil
}

func readTable(file io.ReaderAt, size int64) ([]byte, error) {
	var footer [footerSize]byte
	if size >= headerSize+footerSize {
		if _, err := file.ReadAt(footer[:], size-footerSize); err != nil {
			return nil, fmt.Errorf("read seek table: %w", err)
		}
	}
	tableSize := int64(binary.LittleEndian.Uint32(footer[:])) * entrySize
	start := size - footerSize - tableSize - headerSize
	if binary.LittleEndian.Uint32(footer[5:]) != seekableMagic || footer[4] != 0 || start < 0 {
		return nil, fmt.Errorf("%w: no seek table at the end, so it is cut short or another kind of file", ErrDamaged)
	}
	// The header is checked first, so that a wrong count allocates nothing.
	var header [headerSize]byte
	if _, err := file.ReadAt(header[:], start); err != nil {
		return nil, fmt.Errorf("read seek table: %w", err)
	}
	if binary.LittleEndian.Uint32(header[:]) != skippableMagic || int64(binary.LittleEndian.Uint32(header[4:])) != tableSize+footerSize {
		return nil, fmt.Errorf("%w: the seek table has a wrong header", ErrDamaged)
	}
	table := make([]byte, tableSize)
	if _, err := file.ReadAt(table, start+headerSize); err != nil {
		return nil, fmt.Errorf("read seek table: %w", err)
	}
	return table, nil
}

// Size returns the size of the content.
func (r *Reader) Size() int64 { return r.plain[len(r.plain)-1] }

// ReadAt implements io.ReaderAt over the content.
func (r *Reader) ReadAt(to []byte, offset int64) (int, error) {
	done := 0
	for done < len(to) {
		if offset < 0 || offset >= r.Size() {
			return done, io.EOF
		}
		i, exact := slices.BinarySearch(r.plain, offset)
		if !exact {
			i--
		}
		frame, err := r.frame(i)
		if err != nil {
			return done, err
		}
		n := copy(to[done:], frame[offset-r.plain[i]:])
		done, offset = done+n, offset+int64(n)
	}
	return done, nil
}

func (r *Reader) frame(i int) ([]byte, error) {
	key := frameKey{r.id, uint32(i)}
	if frame, ok := r.cache.frames.GetIfPresent(key); ok {
		return frame, nil
	}
	packed, ok := r.cache.packed.Get().(*[]byte)
	if !ok {
		packed = new([]byte)
	}
	defer r.cache.packed.Put(packed)
	packedSize, plainSize := int(r.packed[i+1]-r.packed[i]), int(r.plain[i+1]-r.plain[i])
	*packed = slices.Grow((*packed)[:0], packedSize)[:packedSize]
	if _, err := r.file.ReadAt(*packed, r.packed[i]); err != nil {
		return nil, fmt.Errorf("%w: read frame %d: %s", ErrDamaged, i, err.Error())
	}
	// The decoder takes its fast path only with 16 bytes to spare.
	frame, err := r.cache.decoder.DecodeAll(*packed, make([]byte, 0, plainSize+16))
	if err != nil {
		return nil, fmt.Errorf("%w: frame %d: %s", ErrDamaged, i, err.Error())
	}
	if len(frame) != plainSize {
		return nil, fmt.Errorf("%w: frame %d holds %d bytes, not %d", ErrDamaged, i, len(frame), plainSize)
	}
	r.cache.frames.Set(key, frame)
	return frame, nil
}
