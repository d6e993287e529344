package newelbeam

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem"

	"github.com/newel-ml/newel/datafile"
	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/support/atomicfile"
)

// Reading has those of [datafile.Options] that apply, in a form that can be sent to a worker.
type Reading struct {
	Encoding            string
	Skip                *int
	Decimal             byte
	Missing, Categories []string
}

func isRemote(name string) bool { return strings.Contains(name, "://") }

// withFile opens a data file, from a copy on this worker's disk if it is remote.
func withFile(ctx context.Context, name string, reading Reading, use func(dataset.Source) error) error {
	if isRemote(name) {
		dir, err := os.MkdirTemp("", "newel")
		if err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(dir) }()
		local := filepath.Join(dir, path.Base(name))
		if err = download(ctx, name, local); err == nil {
			err = withFile(ctx, local, reading, use)
		}
		if err != nil {
			return fmt.Errorf("in a copy of %s: %w", name, err)
		}
		return nil
	}
	file, err := datafile.Open(name, datafile.Options{
		Encoding: reading.Encoding, Skip: reading.Skip, Decimal: reading.Decimal, Missing: reading.Missing, Categories: reading.Categories,
	})
	if err != nil {
		return err
	}
	defer file.Close()
	if err := datafile.CheckOptions(file); err != nil {
		return err
	}
	return use(file)
}

func download(ctx context.Context, name, local string) error {
	system, err := filesystem.New(ctx, name)
	if err != nil {
		return err
	}
	defer func() { _ = system.Close() }()
	remote, err := system.OpenRead(ctx, name)
	if err != nil {
		return err
	}
	defer func() { _ = remote.Close() }()
	file, err := os.Create(local)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, remote)
	return errors.Join(err, file.Close())
}

// writeFile writes a file whole or not at all, which object stores do of themselves.
func writeFile(ctx context.Context, name string, write func(io.Writer) error) error {
	if !isRemote(name) {
		return atomicfile.Write(name, write)
	}
	content, err := encoded(write)
	if err != nil {
		return err
	}
	system, err := filesystem.New(ctx, name)
	if err != nil {
		return err
	}
	return errors.Join(filesystem.Write(ctx, system, name, content), system.Close())
}
