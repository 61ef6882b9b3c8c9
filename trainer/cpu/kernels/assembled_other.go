//go:build !amd64 || purego

package kernels

func assembled() []*Set { return nil }
