package datafile

import "fmt"

func (f *File) notef(format string, args ...any) {
	f.hints.Notes = append(f.hints.Notes, f.name+": "+fmt.Sprintf(format, args...))
}

func (f *File) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", f.name, fmt.Errorf(format, args...))
}

func (f *File) damaged(cause error) error {
	return f.errorf("the file is damaged or cut short (%w); copy or save it again", cause)
}

func (f *File) tooWide(columns int) error {
	return f.errorf("%d columns are more than the limit of %d; each example must be a row", columns, maxColumns)
}

// recoverDamage turns a panic into an error. The workbook and Parquet libraries panic on some damaged files.
func (f *File) recoverDamage(err *error) {
	if cause := recover(); cause != nil {
		*err = f.damaged(fmt.Errorf("%v", cause))
	}
}

// quote shows a cell in a message, cut short if it is long.
func quote(cell []byte) string {
	if len(cell) > 60 {
		return fmt.Sprintf("%.40q...", cell)
	}
	return fmt.Sprintf("%q", cell)
}
