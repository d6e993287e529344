package atomicfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// A draft collects output beside its destination until commit puts it there.
// A device or pipe has no contents to protect, and is written directly.
type draft struct {
	file      *os.File
	path      string // as the caller gave it, for messages
	target    string // with links followed; empty when writing directly
	noReplace bool
	done      bool
	unsent    int // bytes written since the disk was last told of them
}

// create starts a file that will replace whatever is at path, and keep its
// permissions. A symbolic link is followed. It fails now if path can't be written.
func create(path string) (*draft, error) {
	f := &draft{path: path}
	return f.opened(f.open())
}

// createNew is like create, but neither it nor commit replaces anything at path.
// They fail with an error that is [fs.ErrExist].
func createNew(path string) (*draft, error) {
	f := &draft{path: path, target: path, noReplace: true}
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		if err == nil {
			err = fs.ErrExist
		}
		return f.opened(err)
	}
	return f.opened(f.openTemporary(0o666))
}

func (f *draft) opened(err error) (*draft, error) {
	if err != nil {
		f.discard()
		return nil, f.describe(err)
	}
	return f, nil
}

func (f *draft) open() error {
	info, err := os.Stat(f.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	target, isDescriptor := followLinks(f.path)
	if info == nil {
		f.target = target
		return f.openTemporary(0o666)
	}
	// Opening the file also keeps a rename from replacing one that is read-only.
	existing, err := os.OpenFile(f.path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	if isDescriptor || !info.Mode().IsRegular() {
		f.file = existing
		return nil
	}
	f.target = target
	if err := errors.Join(existing.Close(), f.openTemporary(info.Mode().Perm())); err != nil {
		return err
	}
	// This undoes the umask. A file system without permissions may refuse, which does no harm.
	_ = f.file.Chmod(info.Mode().Perm())
	return nil
}

// followLinks returns the path that a chain of links ends in, which need not
// exist, and whether it passes an open descriptor, as /dev/stdout does.
func followLinks(path string) (target string, isDescriptor bool) {
	for range 255 {
		dir, name := filepath.Split(path)
		if resolved, err := filepath.EvalSymlinks(dir); err == nil && dir != "" {
			dir, path = resolved, filepath.Join(resolved, name)
		}
		if dir == "/dev/fd" || strings.HasPrefix(dir, "/proc/") {
			return path, true
		}
		link, err := os.Readlink(path)
		if err != nil {
			break
		}
		path = link
		if !filepath.IsAbs(link) {
			path = filepath.Join(dir, link)
		}
	}
	return path, false
}

func (f *draft) openTemporary(mode fs.FileMode) (err error) {
	dir, name := filepath.Split(f.target)
	if name == "" {
		return syscall.ENOENT
	}
	f.file, err = os.OpenFile(dir+".newel-"+rand.Text()[:12]+".tmp", os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	return err
}

// Write implements [io.Writer].
func (f *draft) Write(p []byte) (int, error) {
	n, err := f.file.Write(p)
	f.unsent += n
	if f.unsent >= 2<<20 && f.target != "" {
		startWriteback(f.file)
		f.unsent = 0
	}
	return n, f.describe(err)
}

// Seek implements [io.Seeker]. It fails on output that is written directly.
func (f *draft) Seek(offset int64, whence int) (int64, error) {
	if f.target == "" {
		return 0, f.describe(syscall.ESPIPE)
	}
	position, err := f.file.Seek(offset, whence)
	return position, f.describe(err)
}

// commit puts the finished file at its path. If it fails, what was there is unchanged.
func (f *draft) commit() error {
	defer f.discard()
	if f.target == "" {
		return f.describe(f.file.Close())
	}
	if err := errors.Join(f.file.Sync(), f.file.Close()); err != nil {
		return f.describe(err)
	}
	if f.noReplace {
		// A link, unlike a rename, fails if the name is taken. Some file systems have none.
		if os.Link(f.file.Name(), f.target) == nil {
			return nil
		}
		if _, err := os.Lstat(f.target); err == nil {
			return f.describe(fs.ErrExist)
		}
	}
	return f.describe(os.Rename(f.file.Name(), f.target))
}

// discard drops what was written, unless it has been committed.
func (f *draft) discard() {
	if f.file == nil || f.done {
		return
	}
	f.done = true
	_ = f.file.Close()
	if f.target != "" {
		_ = os.Remove(f.file.Name())
	}
}

// describe names the caller's path in an error, in place of the temporary one.
func (f *draft) describe(err error) error {
	if err == nil {
		return nil
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		err = errno
	}
	return fmt.Errorf("can't write %s: %w", f.path, err)
}
