//go:build !(amd64 || arm64) || purego

package kernels

const withoutDenormals = 0

func assembled() []*Set { return nil }
