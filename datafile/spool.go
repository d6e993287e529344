package datafile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
)

// spoolMemory is how much a spool keeps in memory before it turns to a file.
const spoolMemory = 1 << 20

var errTooLarge = errors.New("it is larger than the limit")

// A spool keeps streams so that they can be read again, at any offset.
type spool struct {
	threads  int
	inMemory int64
	file     *os.File
	size     int64
}

// A run is some bytes of a stream, and the error that came after them.
type run struct {
	bytes []byte
	err   error
}

// runBytes are read from a stream while those before are written.
const runBytes = 256 << 10

// add keeps all of r. It fails with errTooLarge past the limit.
func (s *spool) add(r io.Reader, limit int64) (*io.SectionReader, error) {
	r = io.LimitReader(r, limit+1)
	room := spoolMemory - s.inMemory
	head, err := io.ReadAll(io.LimitReader(r, room+1))
	if err != nil {
		return nil, err
	}
	if size := int64(len(head)); size <= min(room, limit) {
		s.inMemory += size
		return inMemory(head), nil
	}
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "newel-*"); err != nil {
			return nil, err
		}
		// Where an open file can lose its name, nothing is left even after a kill.
		_ = os.Remove(s.file.Name())
	}
	start := s.size
	for run := range s.runs(io.MultiReader(bytes.NewReader(head), r)).inOrder {
		n, err := s.file.WriteAt(run.bytes, s.size)
		s.size += int64(n)
		if err != nil || run.err != nil {
			return nil, cmp.Or(err, run.err)
		}
	}
	if s.size-start > limit {
		return nil, fmt.Errorf("%w of %d MiB", errTooLarge, limit>>20)
	}
	return io.NewSectionReader(s.file, start, s.size-start), nil
}

func (s *spool) runs(r io.Reader) *pipeline[*run] {
	return &pipeline[*run]{threads: s.threads, mostTasks: 3, newTask: func() *run { return new(run) }, cut: func(run *run) bool {
		buffer := bytes.NewBuffer(withRoom(run.bytes, runBytes+bytes.MinRead))
		_, run.err = buffer.ReadFrom(io.LimitReader(r, runBytes))
		run.bytes = buffer.Bytes()
		return run.err == nil && len(run.bytes) == runBytes
	}}
}

func (s *spool) close() error {
	if s.file == nil {
		return nil
	}
	err := s.file.Close()
	_ = os.Remove(s.file.Name())
	return err
}
