package zfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// Writer writes one seekable file.
type Writer struct {
	to    io.Writer
	table []byte
}

// encoders are kept because making one costs more than compressing a small shard.
var encoders = sync.Pool{New: func() any {
	// Only a bad option fails.
	encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedBetterCompression),
		zstd.WithEncoderCRC(true), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(MaxFrame))
	return encoder
}}

// NewWriter starts a file. It is whole only after Close.
func NewWriter(to io.Writer) *Writer { return &Writer{to: to} }

// Append compresses all of from, in frames that hold frameSize bytes each, at most MaxFrame.
func (w *Writer) Append(from io.Reader, frameSize int) error {
	encoder := encoders.Get().(*zstd.Encoder)
	defer encoders.Put(encoder)
	plain := make([]byte, frameSize)
	var packed []byte
	for {
		n, err := io.ReadFull(from, plain)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
			return fmt.Errorf("read for compressing: %w", err)
		}
		packed = encoder.EncodeAll(plain[:n], packed[:0])
		if _, err := w.to.Write(packed); err != nil {
			return fmt.Errorf("write frame: %w", err)
		}
		w.table = binary.LittleEndian.AppendUint32(w.table, uint32(len(packed)))
		w.table = binary.LittleEndian.AppendUint32(w.table, uint32(n))
	}
}

// Close writes the seek table.
func (w *Writer) Close() error {
	end := binary.LittleEndian.AppendUint32(nil, skippableMagic)
	end = binary.LittleEndian.AppendUint32(end, uint32(len(w.table)+footerSize))
	end = append(end, w.table...)
	end = binary.LittleEndian.AppendUint32(end, uint32(len(w.table)/entrySize))
	end = append(end, 0)
	end = binary.LittleEndian.AppendUint32(end, seekableMagic)
	if _, err := w.to.Write(end); err != nil {
		return fmt.Errorf("write seek table: %w", err)
	}
	return nil
}
