package datafile

import (
	"bytes"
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
	inMemory int64
	file     *os.File
	size     int64
}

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
	size, err := io.Copy(io.NewOffsetWriter(s.file, s.size), io.MultiReader(bytes.NewReader(head), r))
	if err != nil {
		return nil, err
	}
	if size > limit {
		return nil, fmt.Errorf("%w of %d MiB", errTooLarge, limit>>20)
	}
	s.size += size
	return io.NewSectionReader(s.file, s.size-size, size), nil
}

func (s *spool) close() error {
	if s.file == nil {
		return nil
	}
	err := s.file.Close()
	_ = os.Remove(s.file.Name())
	return err
}
