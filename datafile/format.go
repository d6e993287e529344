package datafile

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

type format int

const (
	formatText format = iota
	formatNPY
	formatNPZ
	formatMAT
	formatXLSX
	formatParquet
	formatCF32
	formatSigMF
	formatSigMFArchive
	formatTouchstone
)

const npyMagic = "\x93NUMPY"

// isRaw reports whether a file of the format may start with any bytes.
func (f format) isRaw() bool { return f == formatCF32 || f == formatSigMF }

// identify goes by a file's first 128 bytes, and by its name only where those say nothing.
func identify(first []byte, named format) (format, error) {
	switch head := string(first); {
	case named.isRaw(), named == formatSigMFArchive:
		return named, nil
	case hasAnyPrefix(head, npyMagic):
		return formatNPY, nil
	case hasAnyPrefix(head, "PK\x03\x04", "PK\x05\x06"):
		return formatNPZ, nil // or xlsx, as its members will show
	case hasAnyPrefix(head, "PAR1\x15"), named == formatParquet:
		return formatParquet, nil
	case hasAnyPrefix(head, "MATLAB 7.3", "\x89HDF"):
		return 0, errors.New("HDF5 files, which MAT v7.3 files are, are not read; save it in MATLAB with save -v7, or as .npz or CSV")
	case len(head) == 128 && hasAnyPrefix(head[124:], "\x00\x01IM", "\x01\x00MI"):
		return formatMAT, nil
	case hasAnyPrefix(head, "# Created by Octave"), named == formatMAT && strings.Contains(head, "\x00"):
		return 0, errors.New("this is not a MAT file of version 5 to 7; save it with save -v7")
	case hasAnyPrefix(head, "\xd0\xcf\x11\xe0"):
		return 0, errors.New("old .xls workbooks and those with a password are not read; save it as .xlsx or CSV, without a password")
	case hasAnyPrefix(head, "\x28\xb5\x2f\xfd", "\xfd7zXZ", "BZh91AY"):
		return 0, errors.New("gzip is the only compression that is read; decompress the file, or pipe it to standard input")
	case hasAnyPrefix(head, "{\"", "[{", "{\n", "[\n", "{\r", "[\r", "<?xml", "<!DOCTYPE", "<html"):
		return 0, errors.New("JSON, XML and HTML are not read as data; give a table, such as a CSV file")
	case named == formatNPY, named == formatNPZ:
		return 0, errors.New("the file does not start as NumPy's files do; save it with numpy.save or numpy.savez")
	case named == formatTouchstone, hasAnyPrefix(strings.ToUpper(head), "[VERSION]"):
		return formatTouchstone, nil
	}
	return formatText, nil
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

// formatByName goes by the extension of a lower-case name. Any unknown one is text.
func formatByName(name string) format {
	switch filepath.Ext(name) {
	case ".npy":
		return formatNPY
	case ".npz":
		return formatNPZ
	case ".mat":
		return formatMAT
	case ".xlsx", ".xlsm", ".xls", ".ods":
		return formatXLSX
	case ".parquet", ".pq":
		return formatParquet
	case ".cf32", ".fc32", ".cfile":
		return formatCF32
	case ".sigmf-data", ".sigmf-meta":
		return formatSigMF
	case ".sigmf":
		return formatSigMFArchive
	case ".ts":
		return formatTouchstone
	}
	if touchstonePorts(name) > 0 {
		return formatTouchstone
	}
	return formatText
}

// touchstonePorts returns the N of a lower-case name that ends in .sNp, or in .zNp and the like for other parameters, or else 0.
func touchstonePorts(name string) int {
	var parameter rune
	var ports uint16
	if _, err := fmt.Sscanf(filepath.Ext(name)+".", ".%c%dp.", &parameter, &ports); err != nil || !strings.ContainsRune("syzgh", parameter) {
		return 0
	}
	return int(ports)
}
