// Wheel packs a release as a Python wheel, from which pip or uv installs the binary as a command.
//
//	wheel RELEASE_FOLDER VERSION OUTPUT_FOLDER
package main

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"debug/elf"
	"encoding/base64"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"time"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 4 {
		log.Fatal("usage: wheel RELEASE_FOLDER VERSION OUTPUT_FOLDER")
	}
	path, err := pack(os.Args[1], os.Args[2], os.Args[3])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(path)
}

type file struct {
	name    string
	content []byte
	mode    fs.FileMode
}

func pack(release, version, out string) (path string, err error) {
	contents := map[string][]byte{}
	for _, name := range []string{"ablate", "README.md", "LICENSE", "THIRD-PARTY-NOTICES"} {
		if contents[name], err = os.ReadFile(filepath.Join(release, name)); err != nil {
			return "", err
		}
	}
	stem, tag := "ablate-"+version, "py3-none-"+platform(contents["ablate"])
	info := stem + ".dist-info/"
	files := []file{
		{stem + ".data/scripts/ablate", contents["ablate"], 0o755},
		{info + "licenses/LICENSE", contents["LICENSE"], 0o644},
		{info + "licenses/THIRD-PARTY-NOTICES", contents["THIRD-PARTY-NOTICES"], 0o644},
		{info + "METADATA", fmt.Appendf(nil, "Metadata-Version: 2.1\nName: ablate\nVersion: %s\nSummary: Sweeps and ablations of your training script\n"+
			"License: MIT\nDescription-Content-Type: text/markdown\n\n%s", version, contents["README.md"]), 0o644},
		{info + "WHEEL", fmt.Appendf(nil, "Wheel-Version: 1.0\nGenerator: ablate\nRoot-Is-Purelib: false\nTag: %s\n", tag), 0o644},
	}
	var record []byte
	for _, f := range files {
		sum := sha256.Sum256(f.content)
		record = fmt.Appendf(record, "%s,sha256=%s,%d\n", f.name, base64.RawURLEncoding.EncodeToString(sum[:]), len(f.content))
	}
	var wheel bytes.Buffer
	archive := zip.NewWriter(&wheel)
	for _, f := range append(files, file{info + "RECORD", append(record, info+"RECORD,,\n"...), 0o644}) {
		header := &zip.FileHeader{Name: f.name, Method: zip.Deflate, Modified: time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)} // the same bytes each time
		header.SetMode(f.mode)
		w, err := archive.CreateHeader(header)
		if err == nil {
			_, err = w.Write(f.content)
		}
		if err != nil {
			return "", err
		}
	}
	if err := archive.Close(); err != nil {
		return "", err
	}
	path = filepath.Join(out, stem+"-"+tag+".whl")
	return path, os.WriteFile(path, wheel.Bytes(), 0o644)
}

// platform is the wheel's tag. On Linux it names the newest glibc that the binary calls, so that pip refuses an older system.
func platform(binary []byte) string {
	executable, err := elf.NewFile(bytes.NewReader(binary))
	if err != nil {
		return "macosx_12_0_" + map[string]string{"amd64": "x86_64", "arm64": "arm64"}[runtime.GOARCH] // the oldest that Go runs on
	}
	machine := map[elf.Machine]string{elf.EM_X86_64: "x86_64", elf.EM_AARCH64: "aarch64"}[executable.Machine]
	symbols, _ := executable.ImportedSymbols() // a static binary has none
	newest := 0
	for _, symbol := range symbols {
		var minor int
		if _, err := fmt.Sscanf(symbol.Version, "GLIBC_2.%d", &minor); err == nil {
			newest = max(newest, minor, 17) // no older tag has every machine
		}
	}
	if newest == 0 {
		return "linux_" + machine
	}
	return fmt.Sprintf("manylinux_2_%d_%s", newest, machine)
}
