package datafile

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
)

// decodeText returns text as UTF-8 without a byte-order mark.
func (f *File) decodeText(data *io.SectionReader) (*io.SectionReader, error) {
	f.isText = true
	var decoder transform.Transformer = transform.Nop
	if name := f.options.Encoding; name != "" {
		encoding, err := htmlindex.Get(name)
		if err != nil {
			return nil, fmt.Errorf("the encoding %q is not known; give a name such as windows-1252, shift_jis or utf-16le", name)
		}
		decoder = encoding.NewDecoder()
	}
	switch head := string(readHead(data, 3)); {
	case head == "\uFEFF":
		data = from(data, 3)
	case f.options.Encoding != "", hasAnyPrefix(head, "\xff\xfe", "\xfe\xff"):
		var err error
		if data, err = f.spool.add(transform.NewReader(from(data, 0), unicode.BOMOverride(decoder)), maxInflation); err != nil {
			return nil, f.errorf("%w", err)
		}
	}
	if bytes.IndexByte(readHead(data, 512), 0) >= 0 && f.options.Skip == nil {
		return nil, f.errorf("the file is not UTF-8 text, nor in a format that is read; name a text's encoding, as in --encoding utf-16le, or name raw float32 IQ samples .cf32")
	}
	return data, nil
}

// tidy gives one spelling to names and labels that look the same: an accent may
// be part of its letter or follow it, and a space may be a no-break one.
func tidy(text string) string {
	return strings.TrimSpace(strings.ReplaceAll(norm.NFC.String(strings.ToValidUTF8(text, "\uFFFD")), "\u00a0", " "))
}
