package atomicfile

import "io"

// Write replaces a file with what write gives, or leaves it as it was.
func Write(path string, write func(io.Writer) error) error { return fill(Create, path, write) }

// WriteNew is Write with CreateNew's promise.
func WriteNew(path string, write func(io.Writer) error) error { return fill(CreateNew, path, write) }

func fill(create func(string) (*File, error), path string, write func(io.Writer) error) error {
	file, err := create(path)
	if err != nil {
		return err
	}
	defer file.Discard()
	if err := write(file); err != nil {
		return err
	}
	return file.Commit()
}
