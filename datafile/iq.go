package datafile

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// sigMF is the part of a SigMF metadata file that says how the samples are stored.
type sigMF struct {
	Global struct {
		Datatype      string `json:"core:datatype"`
		Channels      int64  `json:"core:num_channels"`
		TrailingBytes int64  `json:"core:trailing_bytes"`
	} `json:"global"`
	Captures []struct {
		HeaderBytes int64 `json:"core:header_bytes"`
	} `json:"captures"`
}

// sigMFPath returns the path of a recording's "data" or "meta" file.
func sigMFPath(path, part string) string {
	if extension := filepath.Ext(path); !strings.EqualFold(extension, ".sigmf-"+part) {
		return strings.TrimSuffix(path, extension) + ".sigmf-" + part
	}
	return path
}

// readIQ reads raw samples, which are cf32 unless a SigMF metadata file says otherwise.
func (f *File) readIQ(data *io.SectionReader, isSigMF bool) error {
	metadata := []byte(`{"global": {"core:datatype": "cf32_le"}}`)
	if isSigMF {
		path := sigMFPath(strings.TrimSuffix(f.name, ".gz"), "meta")
		switch found, err := os.ReadFile(path); {
		case errors.Is(err, fs.ErrNotExist) && path != f.name:
			f.notef("there is no %s, so the samples were read as cf32_le", filepath.Base(path))
		case err != nil:
			return err
		default:
			metadata = found
		}
	}
	return f.readSamples(data, metadata)
}

func (f *File) readSamples(data *io.SectionReader, metadata []byte) error {
	var meta sigMF
	if err := json.Unmarshal(metadata, &meta); err != nil {
		return f.errorf("the SigMF metadata is not valid: %w", err)
	}
	planes, err := sigMFPlanes(meta.Global.Datatype)
	if err != nil {
		return f.errorf("%w", err)
	}
	var offset int64
	for i, capture := range meta.Captures {
		if i > 0 && capture.HeaderBytes != 0 {
			return f.errorf("recordings with headers between their captures are not read; save the samples alone")
		}
		offset += capture.HeaderBytes
	}
	if len(meta.Captures) > 1 {
		f.notef("read its %d captures as one run of samples", len(meta.Captures))
	}
	channels, trailing := cmp.Or(meta.Global.Channels, 1), meta.Global.TrailingBytes
	if channels < 0 || channels > maxColumns || min(offset, trailing) < 0 || max(offset, trailing) > data.Size() {
		return f.errorf("the SigMF metadata gives an impossible number of channels, header bytes or trailing bytes")
	}
	size, bytes := int64(len(planes))*planes[0].size, data.Size()-offset-trailing
	if bytes <= 0 || bytes%(size*channels) != 0 {
		return f.errorf("%d bytes are not a whole number of %s samples of %d bytes; the file is cut short, or of another type",
			bytes, meta.Global.Datatype, size*channels)
	}
	m := matrix{shape: [2]int64{bytes / (size * channels), channels}, planes: planes}
	for i := range planes {
		planes[i].strip, m.name = strip{data, offset, size}, [2]string{"", "IQ"}[i]
	}
	f.hints.Unnamed = true
	return f.setVectors(m.vectors())
}

// sigMFPlanes returns the planes of a datatype such as cf32_le or ri8.
func sigMFPlanes(datatype string) ([]plane, error) {
	kind, endian, _ := strings.Cut(datatype, "_")
	if kind == "" || kind[0] != 'c' && kind[0] != 'r' || !slices.Contains([]string{"f64", "f32", "i32", "i16", "i8", "u32", "u16", "u8"}, kind[1:]) ||
		endian != "le" && endian != "be" && kind[2:] != "8" {
		return nil, fmt.Errorf("%.20q is not a SigMF core:datatype, such as cf32_le", datatype)
	}
	bits, _ := strconv.ParseInt(kind[2:], 10, 64)
	e := element{class: kind[1], size: bits / 8, order: binary.LittleEndian}
	if endian == "be" {
		e.order = binary.BigEndian
	}
	if kind[0] == 'r' {
		return []plane{{element: e}}, nil
	}
	return []plane{{element: e}, {element: e, at: e.size}}, nil
}
