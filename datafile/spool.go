package datafile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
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

// inflate spools a stream that is being decompressed, within the file's allowance.
func (f *File) inflate(r io.Reader) (*io.SectionReader, error) {
	data, err := f.spool.add(r, f.allowance)
	if _, onDisk := errors.AsType[*fs.PathError](err); onDisk {
		return nil, f.errorf("can't decompress it: %w; set TMPDIR to a folder with room", err)
	} else if errors.Is(err, errTooLarge) {
		return nil, f.overAllowance()
	} else if err != nil {
		return nil, f.damaged(err)
	}
	f.allowance -= data.Size()
	return data, nil
}

// A ratioGuard stops a decompression as soon as its ratio so far is past the
// limit, so that a large bomb is refused as quickly as a small one.
type ratioGuard struct {
	plain      io.Reader
	compressed io.Seeker
	free       int64 // counts down
}

func (g *ratioGuard) Read(p []byte) (int, error) {
	n, err := g.plain.Read(p)
	g.free -= int64(n)
	if used, _ := g.compressed.Seek(0, io.SeekCurrent); g.free < 0 && freeInflation-g.free > maxInflationRatio*used {
		return n, errTooLarge
	}
	return n, err
}

func (f *File) overAllowance() error {
	return f.errorf("it decompresses to more than the limit (%d MiB, or %d times its size, up to %d GiB); save it uncompressed",
		freeInflation>>20, maxInflationRatio, maxInflation>>30)
}

// decodeText returns text as UTF-8 without a byte-order mark.
func (f *File) decodeText(data *io.SectionReader) (*io.SectionReader, error) {
	switch head := string(readHead(data, 3)); {
	case head == "\uFEFF":
		data = io.NewSectionReader(data, 3, data.Size()-3)
	case hasAnyPrefix(head, "\xff\xfe", "\xfe\xff"):
		var err error
		if data, err = f.spool.add(transform.NewReader(fromStart(data), unicode.BOMOverride(transform.Nop)), maxInflation); err != nil {
			return nil, f.errorf("%w", err)
		}
	}
	if bytes.IndexByte(readHead(data, 512), 0) >= 0 {
		return nil, f.errorf("the file is not UTF-8 text, nor in a format that is read; save it as CSV UTF-8, or name raw float32 IQ samples .cf32")
	}
	return data, nil
}

// tidy gives one spelling to names and labels that look the same: an accent may
// be part of its letter or follow it, and a space may be a no-break one.
func tidy(text string) string {
	return strings.TrimSpace(strings.ReplaceAll(norm.NFC.String(strings.ToValidUTF8(text, "\uFFFD")), "\u00a0", " "))
}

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
