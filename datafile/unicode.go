package datafile

import (
	"bytes"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
)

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
