package datafile

import (
	"archive/zip"
	"cmp"
	"io"
	"slices"
	"strings"
)

// readZip reads a .npz file or a workbook, both of which are zip archives.
func (f *File) readZip(data *io.SectionReader) error {
	archive, err := zip.NewReader(data, data.Size())
	if err != nil {
		return f.damaged(err)
	}
	allowance := uint64(f.allowance)
	for _, member := range archive.File {
		if member.UncompressedSize64 > allowance {
			return f.overAllowance()
		}
		allowance -= member.UncompressedSize64
	}
	switch {
	case findMember(archive, "workbook.xml") != nil:
		return f.readWorkbook(data, archive)
	case findMember(archive, ".npy") != nil:
		return f.readNPZ(data, archive)
	}
	return f.errorf("this zip archive is neither a .npz file nor an .xlsx workbook; unpack it, or save it as .xlsx or CSV")
}

func findMember(archive *zip.Reader, suffix string) *zip.File {
	if i := slices.IndexFunc(archive.File, func(member *zip.File) bool { return strings.HasSuffix(member.Name, suffix) }); i >= 0 {
		return archive.File[i]
	}
	return nil
}

// openMember checks a member's CRC, and returns its contents. One that is only stored is read where it is.
func (f *File) openMember(file *io.SectionReader, member *zip.File) (*io.SectionReader, error) {
	r, err := member.Open()
	if err != nil {
		return nil, f.damaged(err)
	}
	if member.Method != zip.Store {
		return f.inflate(r)
	}
	size, readErr := io.Copy(io.Discard, r)
	offset, err := member.DataOffset()
	if err = cmp.Or(readErr, err); err != nil {
		return nil, f.damaged(err)
	}
	return io.NewSectionReader(file, offset, size), nil
}
