package datafile

import (
	"path/filepath"
	"strconv"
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
	formatTouchstone
)

const npyMagic = "\x93NUMPY"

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
	}
	if touchstonePorts(name) > 0 {
		return formatTouchstone
	}
	return formatText
}

// touchstonePorts returns the N of a lower-case name that ends in .sNp, or else 0.
func touchstonePorts(name string) int {
	digits, hasS := strings.CutPrefix(filepath.Ext(name), ".s")
	digits, hasP := strings.CutSuffix(digits, "p")
	if ports, err := strconv.ParseUint(digits, 10, 16); err == nil && hasS && hasP {
		return int(ports)
	}
	return 0
}
