package datafile

import (
	"archive/tar"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// sigMF is the part of a SigMF metadata file that says how the samples are stored.
type sigMF struct {
	Global struct {
		Dataset       string `json:"core:dataset"`
		Datatype      string `json:"core:datatype"`
		Channels      int64  `json:"core:num_channels"`
		TrailingBytes int64  `json:"core:trailing_bytes"`
	} `json:"global"`
	Captures []struct {
		HeaderBytes int64 `json:"core:header_bytes"`
	} `json:"captures"`
}

// sigMFPath returns the path of a recording's "data" or "meta" file.
func sigMFPath(name, part string) string {
	if extension := filepath.Ext(name); !strings.EqualFold(extension, ".sigmf-"+part) {
		return strings.TrimSuffix(name, extension) + ".sigmf-" + part
	}
	return name
}

// rawIQ describes samples that have no metadata.
func rawIQ() (meta sigMF) {
	meta.Global.Datatype = "cf32_le"
	return meta
}

func (f *File) parseSigMF(metadata []byte) (meta sigMF, err error) {
	if err := json.Unmarshal(metadata, &meta); err != nil {
		return meta, f.errorf("the SigMF metadata is not valid: %w", err)
	}
	if name := meta.Global.Dataset; strings.ContainsAny(name, `/\`) {
		return meta, f.errorf("its core:dataset must name a file beside it, and %q is a path", name)
	}
	return meta, nil
}

// readRecording reads samples by the metadata beside them. If they are nil, the metadata says where they are.
func (f *File) readRecording(data *io.SectionReader) error {
	name := sigMFPath(strings.TrimSuffix(f.name, ".gz"), "meta")
	metadata, err := os.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) && data != nil {
		f.notef("there is no %s, so the samples were read as cf32_le", filepath.Base(name))
		return f.readSamples(data, rawIQ())
	} else if err != nil {
		return err
	}
	meta, err := f.parseSigMF(metadata)
	if err == nil && data == nil {
		data, err = f.openDisk(filepath.Join(filepath.Dir(name), cmp.Or(meta.Global.Dataset, filepath.Base(sigMFPath(name, "data")))))
	}
	if err != nil {
		return err
	}
	return f.readSamples(data, meta)
}

// readArchive reads the one recording in a tar file, where it is.
func (f *File) readArchive(data *io.SectionReader) error {
	members, position := map[string]*io.SectionReader{}, from(data, 0)
	var recordings []string
	for archive := tar.NewReader(position); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return f.damaged(err)
		}
		offset, _ := position.Seek(0, io.SeekCurrent)
		name := path.Clean(header.Name)
		members[name] = io.NewSectionReader(data, offset, min(header.Size, data.Size()-offset))
		if path.Ext(name) == ".sigmf-meta" && !strings.HasPrefix(path.Base(name), "._") { // macOS adds those
			recordings = append(recordings, name)
		}
	}
	if len(recordings) != 1 {
		return f.errorf("the archive has %d recordings %.60q; unpack it with tar, and name one", len(recordings), recordings[:min(len(recordings), 8)])
	}
	meta, err := f.parseSigMF(readHead(members[recordings[0]], freeInflation))
	if err != nil {
		return err
	}
	name := path.Join(path.Dir(recordings[0]), cmp.Or(meta.Global.Dataset, path.Base(sigMFPath(recordings[0], "data"))))
	if members[name] == nil {
		return f.errorf("the archive lacks its samples, %q", name)
	}
	return f.readSamples(members[name], meta)
}

func (f *File) readSamples(data *io.SectionReader, meta sigMF) error {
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
	if e.class == 'u' {
		e.class = offsetBinary
	}
	if endian == "be" {
		e.order = binary.BigEndian
	}
	if kind[0] == 'r' {
		return []plane{{element: e}}, nil
	}
	return []plane{{element: e}, {element: e, at: e.size}}, nil
}
