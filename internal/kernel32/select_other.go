//go:build !amd64 || purego

package kernel32

func fastest() kernels { return plain }
