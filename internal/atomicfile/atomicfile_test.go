//go:build unix

package atomicfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func text(s string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, s)
		return err
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantContent(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("got %q, %v, want %q", got, err, want)
	}
}

func TestFailureLeavesTheOldFileAlone(t *testing.T) {
	folder := t.TempDir()
	path, failure := filepath.Join(folder, "out"), errors.New("failed")
	check(t, Write(path, text("old")))
	err := Write(path, func(w io.Writer) error { return errors.Join(text(strings.Repeat("new", 1e5))(w), failure) })
	if !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
	wantContent(t, path, "old")
	if files, _ := os.ReadDir(folder); len(files) != 1 {
		t.Errorf("the folder holds %v", files)
	}
}

func TestPermissionsSurvive(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	for _, mode := range []os.FileMode{0o600, 0o666} {
		check(t, errors.Join(Write(path, text("old")), os.Chmod(path, mode), Write(path, text("new"))))
		info, err := os.Stat(path)
		check(t, err)
		if info.Mode() != mode {
			t.Errorf("mode %v became %v", mode, info.Mode())
		}
	}
}

func TestLinksAreFollowed(t *testing.T) {
	folder := t.TempDir()
	link := filepath.Join(folder, "link")
	check(t, os.Symlink("target", link))
	for _, content := range []string{"created", "replaced"} {
		check(t, Write(link, text(content)))
		wantContent(t, filepath.Join(folder, "target"), content)
	}
}

func TestOpenStreamIsAppendedTo(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "out"))
	check(t, err)
	defer file.Close()
	check(t, text("old ")(file))
	check(t, Write(fmt.Sprint("/dev/fd/", file.Fd()), text("new")))
	wantContent(t, file.Name(), "old new")
}

func TestErrorNamesTheUsersPath(t *testing.T) {
	path := filepath.Join(t.TempDir(), "absent", "out")
	if err := Write(path, text("")); fmt.Sprint(err) != "cannot write "+path+": no such file or directory" {
		t.Errorf("got %v", err)
	}
}
