// Package emulator gives tests a stand-in for NVIDIA's driver, which runs the kernels' sources on the processor.
//
// It shows that the sources and the Go code around them compute the right values, in any order of threads and nodes, and
// stay within their memory. It does not run the PTX, and says nothing about speed. These variables steer it:
//
//	EMULATED_GPUS    a list of sound (the default), old (capability 7.0), wrong (it miscalculates) and uncompiled (it rejects the PTX)
//	EMULATED_DRIVER  old (CUDA 11.8) or broken
//	EMULATED_MEMORY  the bytes that a process may allocate
//	EMULATED_FAULTS  a folder: while it holds a file lost0 or full0, GPU 0 fails every call, or every allocation
//	EMULATED_ORDER   backward reverses the order of threads, blocks and a graph's nodes
package emulator

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

// Library is the stand-in's path, for ABLATE_CUDA_DRIVER. It skips the test where that cannot be built.
func Library(t testing.TB) string {
	t.Helper()
	if compilerRelease() < 12 || runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("the emulated GPU needs g++ 12 or later, on Linux and x86-64")
	}
	path, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// compilerRelease is 0 without g++.
var compilerRelease = sync.OnceValue(func() (major int) {
	version, _ := exec.Command("g++", "-dumpversion").Output()
	_, _ = fmt.Sscanf(string(version), "%d", &major)
	return major
})

// build keeps the library in the user's cache, under a hash of all that went into it.
var build = sync.OnceValues(func() (string, error) {
	_, self, _, _ := runtime.Caller(0)
	files := func(pattern string) []string {
		matches, _ := filepath.Glob(filepath.Join(filepath.Dir(self), pattern)) // the patterns are sound
		return matches
	}
	arguments := append(strings.Fields(`-std=c++20 -O3 -march=native -mprefer-vector-width=512 -shared -fPIC -fvisibility=hidden
		-ffp-contract=off -fno-math-errno -fno-strict-aliasing -fopenmp-simd -fcf-protection=none
		-fsanitize=alignment,bounds -fsanitize-undefined-trap-on-error`), files("library/*.cpp")...)
	if nvcc, err := exec.LookPath("nvcc"); err == nil {
		header := filepath.Join(filepath.Dir(nvcc), "../targets/x86_64-linux/include/cuda.h")
		if _, err := os.Stat(header); err == nil {
			arguments = append(arguments, fmt.Sprintf("-DCUDA_HEADER=%q", header))
		}
	}

	target, err := exec.Command("g++", "-march=native", "-Q", "--help=target", "--version").Output()
	if err != nil {
		return "", fmt.Errorf("asking g++ for its target: %w", err)
	}
	inputs := fmt.Append(target, arguments)
	for _, path := range append(files("library/*"), files("../kernels/*.cu*")...) {
		source, err := os.ReadFile(path)
		if err != nil {
			return "", err
		}
		inputs = append(inputs, source...)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	library := filepath.Join(cache, "ablate-tests", fmt.Sprintf("emulator-%.8x.so", sha256.Sum256(inputs)))
	if _, err := os.Stat(library); err == nil {
		return library, nil
	}

	if err := os.MkdirAll(filepath.Dir(library), 0o755); err != nil {
		return "", err
	}
	draft := fmt.Sprint(library, ".", os.Getpid()) // another package's tests may be building it too
	if output, err := exec.Command("g++", append(arguments, "-o", draft)...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("building the emulated GPU: %w\n%s", err, output)
	}
	return library, os.Rename(draft, library)
})
