package datafile

import (
	"bytes"
	"io"
)

func inMemory(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

// fromStart returns a reader of the data with a position of its own.
func fromStart(data *io.SectionReader) *io.SectionReader {
	return io.NewSectionReader(data, 0, data.Size())
}

// readHead returns up to size bytes from the start. A fault in reading shows again in the scan.
func readHead(data *io.SectionReader, size int64) []byte {
	head := make([]byte, min(size, data.Size()))
	n, _ := data.ReadAt(head, 0)
	return head[:n]
}
