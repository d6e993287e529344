package datafile

import (
	"bytes"
	"io"
)

func inMemory(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

// from and upTo return the data after a position and before it, each with a read position of its own.
func from(data *io.SectionReader, pos int64) *io.SectionReader {
	return io.NewSectionReader(data, pos, data.Size()-pos)
}

func upTo(data *io.SectionReader, pos int64) *io.SectionReader {
	outer, offset, _ := data.Outer()
	return io.NewSectionReader(outer, offset, pos)
}

// readHead returns up to size bytes from the start. A fault in reading shows again in the scan.
func readHead(data *io.SectionReader, size int64) []byte {
	head := make([]byte, min(size, data.Size()))
	n, _ := data.ReadAt(head, 0)
	return head[:n]
}
