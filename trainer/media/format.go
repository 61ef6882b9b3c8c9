// Package media reads and writes the pictures and sounds that the trainer works on.
package media

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// Kind tells pictures from sounds.
type Kind int

// The kinds of file.
const (
	Unrelated Kind = iota
	PictureFile
	SoundFile
)

// headBytes is enough of a file's start to tell its format.
const headBytes = 16

type format struct {
	name       string
	kind       Kind
	readable   bool
	extensions []string
	magic      []string // "?" matches any byte
}

var formats = []format{
	{"JPEG", PictureFile, true, []string{".jpg", ".jpeg", ".jpe", ".jfif"}, []string{"\xff\xd8\xff"}},
	{"PNG", PictureFile, true, []string{".png"}, []string{"\x89PNG"}},
	{"WebP", PictureFile, true, []string{".webp"}, []string{"RIFF????WEBP"}},
	{"GIF", PictureFile, true, []string{".gif"}, []string{"GIF87a", "GIF89a"}},
	// BMP's signature is too short to trust, and cameras' raw files share TIFF's.
	{"BMP", PictureFile, true, []string{".bmp"}, nil},
	{"TIFF", PictureFile, true, []string{".tif", ".tiff"}, nil},
	{"HEIF", PictureFile, false, []string{".heic", ".heif"}, []string{"????ftyphei", "????ftypmif1"}},
	{"AVIF", PictureFile, false, []string{".avif"}, []string{"????ftypavif"}},
	{"JPEG XL", PictureFile, false, []string{".jxl"}, nil},
	{"WAV", SoundFile, true, []string{".wav", ".wave"}, []string{"RIFF????WAVE", "RF64????WAVE"}},
	{"FLAC", SoundFile, true, []string{".flac"}, []string{"fLaC"}},
	{"MP3", SoundFile, true, []string{".mp3"}, []string{"ID3\x02", "ID3\x03", "ID3\x04", "\xff\xfb", "\xff\xfa", "\xff\xf3", "\xff\xf2"}},
	{"Ogg", SoundFile, false, []string{".ogg", ".oga", ".opus"}, []string{"OggS"}},
	{"AAC", SoundFile, false, []string{".m4a", ".aac"}, []string{"????ftypM4A", "\xff\xf1", "\xff\xf9"}},
	{"AIFF", SoundFile, false, []string{".aif", ".aiff", ".aifc"}, []string{"FORM????AIF"}},
	{"WMA", SoundFile, false, []string{".wma"}, nil},
}

// UnsupportedError is for a sound or picture that may be whole, but that this package cannot read.
type UnsupportedError struct {
	Format string
	Kind   Kind
}

func (e *UnsupportedError) Error() string {
	instead := "PNG or JPEG"
	if e.Kind == SoundFile {
		instead = "PCM WAV or FLAC"
	}
	return fmt.Sprintf("%s is not supported: convert it to %s", e.Format, instead)
}

// KindOfName is the kind that a file's extension promises, in any letter case.
func KindOfName(path string) Kind { return formatOfName(path).kind }

// KindOfContent is the kind that a file's first bytes show.
func KindOfContent(path string) (Kind, error) {
	file, err := os.Open(path)
	if err != nil {
		return Unrelated, err
	}
	defer func() { _ = file.Close() }()
	found, err := formatAt(file, 0)
	return found.kind, err
}

func formatOfName(path string) format {
	extension := strings.ToLower(filepath.Ext(path))
	for _, f := range formats {
		if slices.Contains(f.extensions, extension) {
			return f
		}
	}
	return format{}
}

func formatAt(file io.ReaderAt, offset int64) (format, error) {
	head := make([]byte, headBytes)
	n, err := file.ReadAt(head, offset)
	if errors.Is(err, syscall.ESPIPE) {
		return format{}, errors.New("it is a pipe, and pictures and sounds are read only from files: save it first")
	} else if err != nil && err != io.EOF {
		return format{}, err
	}
	for _, f := range formats {
		if slices.ContainsFunc(f.magic, func(magic string) bool { return matches(head[:n], magic) }) {
			return f, nil
		}
	}
	return format{}, nil
}

// identify goes by the content at offset, and by the name only where that says nothing.
func identify(file *os.File, offset int64, want Kind) (format, error) {
	found, err := formatAt(file, offset)
	if err != nil {
		return found, err
	}
	if named := formatOfName(file.Name()); found.kind == Unrelated && named.kind == want {
		found = named
	}
	noun := map[Kind]string{PictureFile: "a picture", SoundFile: "a sound"}
	switch {
	case found.kind != Unrelated && found.kind != want:
		return found, fmt.Errorf("it is %s (%s), not %s", noun[found.kind], found.name, noun[want])
	case found.kind == want && !found.readable:
		return found, &UnsupportedError{found.name, want}
	}
	return found, nil
}

func matches(head []byte, magic string) bool {
	if len(head) < len(magic) {
		return false
	}
	for i := range len(magic) {
		if magic[i] != '?' && magic[i] != head[i] {
			return false
		}
	}
	return true
}

// riffChunks calls visit with each chunk's name, and the place and declared size of its body,
// until visit returns false or the file ends.
func riffChunks(file io.ReaderAt, visit func(name string, offset, size int64) bool) {
	var header [8]byte
	for at := int64(12); ; {
		if _, err := file.ReadAt(header[:], at); err != nil || bytes.Equal(header[:4], []byte{0, 0, 0, 0}) {
			return
		}
		size := int64(le.Uint32(header[4:]))
		if !visit(string(header[:4]), at+8, size) {
			return
		}
		at += 8 + size + size&1
	}
}

// recoverDamage turns a decoder's panic on a malformed file into an error.
func recoverDamage(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("malformed data: %v", cause)
	}
}
