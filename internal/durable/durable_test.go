package durable

import (
	"errors"
	"fmt"
	"io"
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func text(content string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, content)
		return err
	}
}

func mustHold(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); string(got) != want {
		t.Errorf("%s holds %q, not %q (%v)", path, got, want, err)
	}
}

func TestAFailureChangesNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, Write("file", text("old")))
	if err := Write("file", func(io.Writer) error { return io.ErrUnexpectedEOF }); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v", err)
	}
	mustHold(t, "file", "old")
	if entries, _ := os.ReadDir("."); len(entries) != 1 {
		t.Errorf("left behind: %v", entries)
	}
}

func TestAFileKeepsItsPermissions(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, mode := range []os.FileMode{0o600, 0o666} {
		check(t, Write("file", text("old")), os.Chmod("file", mode), Write("file", text("new")))
		info, err := os.Stat("file")
		check(t, err)
		if info.Mode() != mode {
			t.Errorf("%v became %v", mode, info.Mode())
		}
	}
}

func TestLinksStay(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.MkdirAll("real/deep", 0o777), os.Symlink("real/deep", "folder"), os.Symlink("folder/second", "first"),
		os.Symlink("../target", "real/deep/second"), os.Symlink("loop", "loop"), os.Symlink("missing/target", "lost"))
	for _, content := range []string{"at first there is no target", "now there is"} {
		check(t, Write("first", text(content)))
		mustHold(t, "real/target", content)
	}
	for _, link := range []string{"loop", "lost"} {
		if Write(link, text("x")) == nil {
			t.Errorf("%s was written", link)
		}
	}
	for _, link := range []string{"first", "real/deep/second", "loop", "lost"} {
		_, err := os.Readlink(link)
		check(t, err)
	}
}

func TestAPipeIsWrittenTo(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, unix.Mkfifo("pipe", 0o600))
	pipe, err := os.OpenFile("pipe", os.O_RDWR, 0)
	check(t, err, Write("pipe", text("abc")))
	if info, err := os.Stat("pipe"); err != nil || info.Mode().Type() != os.ModeNamedPipe {
		t.Fatalf("the pipe is gone: %v", err)
	}
	got := make([]byte, 3)
	_, err = io.ReadFull(pipe, got)
	check(t, err, pipe.Close())
	if string(got) != "abc" {
		t.Errorf("read %q", got)
	}
}

// As in: { echo before; ablate ... -o /dev/stdout; echo after; } > log
func TestADescriptorKeepsItsFileAndPosition(t *testing.T) {
	t.Chdir(t.TempDir())
	log, err := os.Create("log")
	check(t, err, os.Symlink(fmt.Sprint("/dev/fd/", log.Fd()), "stdout"), text("before ")(log))
	if Write("stdout", text("wrong ")) == nil {
		t.Error("it wrote to a file that the process had opened itself")
	}
	_, err = unix.FcntlInt(log.Fd(), unix.F_SETFD, 0) // as if inherited
	check(t, err, Write("stdout", text("output ")), text("after")(log), log.Close())
	mustHold(t, "log", "before output after")
}
