//go:build unix

package atomicfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// start creates a file and writes "new" to it.
func start(t *testing.T, begin func(string) (*draft, error), path string) *draft {
	t.Helper()
	f, err := begin(path)
	must(t, err)
	t.Cleanup(f.discard)
	_, err = io.WriteString(f, "new")
	must(t, err)
	return f
}

// wantFolder checks the names and contents of everything in the working folder.
func wantFolder(t *testing.T, want string) {
	t.Helper()
	entries, err := os.ReadDir(".")
	must(t, err)
	var got []string
	for _, entry := range entries {
		contents, err := os.ReadFile(entry.Name())
		if link, notLink := os.Readlink(entry.Name()); notLink == nil {
			contents, err = []byte(">"+link), nil
		}
		must(t, err)
		got = append(got, entry.Name()+"="+string(contents))
	}
	if strings.Join(got, " ") != want {
		t.Errorf("the folder holds %q, want %s", got, want)
	}
}

func TestReplace(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("a", []byte("old"), 0o600))
	must(t, os.Chmod("a", 0o660))
	start(t, create, "a").discard()
	wantFolder(t, "a=old")

	f := start(t, create, "a")
	must(t, f.commit())
	f.discard()
	wantFolder(t, "a=new")
	if info, err := os.Stat("a"); err != nil || info.Mode() != 0o660 {
		t.Errorf("the permissions were not kept: %v, %v", info, err)
	}
}

func TestLinksAreFollowed(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, errors.Join(os.Symlink("b", "a"), os.Symlink("c", "b")))
	for range 2 { // c exists the second time
		must(t, start(t, create, "a").commit())
		wantFolder(t, "a=>b b=>c c=new")
	}
}

func TestCreateNew(t *testing.T) {
	t.Chdir(t.TempDir())
	f := start(t, createNew, "a")
	must(t, os.WriteFile("a", []byte("theirs"), 0o600))
	_, early := createNew("a")
	if late := f.commit(); !errors.Is(early, fs.ErrExist) || !errors.Is(late, fs.ErrExist) {
		t.Errorf("got %v and %v, want both to say that the file exists", early, late)
	}
	must(t, start(t, createNew, "b").commit())
	wantFolder(t, "a=theirs b=new")
}

func TestFailsAtOnce(t *testing.T) {
	dir := t.TempDir()
	for _, path := range []string{"", dir, filepath.Join(dir, "missing", "a"), filepath.Join(dir, "missing") + "/", filepath.Join(dir, strings.Repeat("a", 300))} {
		if err := Check(path); err == nil || !strings.HasPrefix(err.Error(), "can't write "+path+": ") {
			t.Errorf("%q: got the error %v", path, err)
		}
	}
}

// A descriptor is written through, even where the shell has pointed it at a file.
func TestDescriptors(t *testing.T) {
	t.Chdir(t.TempDir())
	r, w, err := os.Pipe()
	must(t, err)
	log, err := os.Create("log")
	must(t, err)
	_, err = log.WriteString("old")
	must(t, err)
	for _, open := range []*os.File{w, log} {
		must(t, start(t, create, fmt.Sprintf("/dev/fd/%d", open.Fd())).commit())
		must(t, open.Close())
	}
	if got, err := io.ReadAll(r); string(got) != "new" {
		t.Errorf("the pipe gave %q and %v", got, err)
	}
	wantFolder(t, "log=oldnew")
}
