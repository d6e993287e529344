package datafile

import (
	"fmt"
	"io"

	"github.com/newel-ml/newel/internal/numeric/simd/cells"
)

// chunkBytes of text are parsed as one task, and stay in the cache with their numbers.
const chunkBytes = 64 << 10

// A cutter cuts a text into chunks that end where a record does.
type cutter struct {
	dialect
	data   *io.SectionReader
	size   int // of a chunk, unless a record is longer
	offset int64
}

// next returns the next chunk, which it reads into the buffer between margins,
// and whether more follows. A problem follows the place in an error, and ends the text.
func (c *cutter) next(buffer *[]byte) (text []byte, more bool, problem string) {
	left := c.data.Size() - c.offset
	for size := c.size; ; size = min(2*size, maxLineBytes+2) {
		n := int(min(int64(size), left))
		*buffer = withRoom(*buffer, n+2*cells.Margin)
		text = (*buffer)[cells.Margin : cells.Margin+n]
		if read, err := c.data.ReadAt(text, c.offset); read < n {
			return nil, false, fmt.Sprintf(": can't read on: %v", err)
		}
		if int64(n) == left {
			return text, false, ""
		}
		text = text[:c.wholeRecords(text)]
		if len(text) > 0 {
			c.offset += int64(len(text))
			return text, true, ""
		}
		if size > maxLineBytes {
			return nil, false, fmt.Sprintf(": the line is longer than the limit of %d MiB, or a quote in it is never closed", maxLineBytes>>20)
		}
	}
}
