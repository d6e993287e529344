// Package atomicfile writes files that appear whole or not at all.
package atomicfile

import "io"

// Write replaces a file with what write gives, or leaves it as it was. It follows
// a symbolic link, and keeps the file's permissions. The writer is also an [io.Seeker].
func Write(path string, write func(io.Writer) error) error { return fill(create, path, write) }

// WriteNew is like Write, but replaces nothing. It fails with an error that is [io/fs.ErrExist].
func WriteNew(path string, write func(io.Writer) error) error { return fill(createNew, path, write) }

// Check fails if Write could not start on the path. It changes nothing.
func Check(path string) error {
	file, err := create(path)
	if err == nil {
		file.discard()
	}
	return err
}

func fill(begin func(string) (*draft, error), path string, write func(io.Writer) error) error {
	file, err := begin(path)
	if err != nil {
		return err
	}
	defer file.discard()
	if err := write(file); err != nil {
		return err
	}
	return file.commit()
}
