package datafile

import (
	"bufio"
	"errors"
	"io"
	"io/fs"

	"github.com/klauspost/compress/gzip"
)

// A file may decompress to freeInflation bytes, or to maxInflationRatio times its size, up to maxInflation.
const (
	freeInflation     = 256 << 20
	maxInflationRatio = 200
	maxInflation      = 64 << 30
)

func allowanceFor(size int64) int64 {
	return min(max(freeInflation, maxInflationRatio*size), maxInflation)
}

func (f *File) gunzip(data *io.SectionReader) (*io.SectionReader, error) {
	zipped := from(data, 0)
	plain, err := gzip.NewReader(buffered(zipped))
	if err != nil {
		return nil, f.damaged(err)
	}
	return f.inflate(&ratioGuard{plain, zipped, freeInflation})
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

// buffered spares a decompressor, whose own buffer is small, most of its system calls.
func buffered(r io.Reader) io.Reader { return bufio.NewReaderSize(r, 64<<10) }
