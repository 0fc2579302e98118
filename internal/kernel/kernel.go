// Package kernel holds the float64 vector arithmetic that pricing and fitting spend their time in.
//
// Each kernel is AVX2 assembly where the processor has it, and a plain Go twin elsewhere or
// under the purego build tag. Slices may have any length and alignment, an output may be
// one of the inputs, and an element's result does not depend on its place in the batch.
package kernel

//go:generate go run -C ../../tools/kernelgen . -pkg kernel -out ../../internal/kernel/avx2_amd64.s -stubs ../../internal/kernel/avx2_amd64.go -coefficients ../../internal/kernel/coefficients.go

import "math"

// Name identifies the kernel set in use. Sets differ in the last bits of their results.
func Name() string {
	if useAVX2 {
		return "avx2"
	}
	return "go"
}

// first returns the address of a slice that the assembly will use n > 0 elements of.
func first(s []float64, n int) *float64 {
	_ = s[n-1]
	return &s[0]
}

// Exp sets out[i] to exp(x[i]).
func Exp(out, x []float64) {
	if n := len(x); useAVX2 && n > 0 {
		expAVX2(first(out, n), &x[0], n)
		return
	}
	for i, v := range x {
		out[i] = math.Exp(v)
	}
}

// Log sets out[i] to log(x[i]).
func Log(out, x []float64) {
	if n := len(x); useAVX2 && n > 0 {
		logAVX2(first(out, n), &x[0], n)
		return
	}
	for i, v := range x {
		if v < 0x1p-1022 { // math.Log misreads subnormal numbers on amd64
			out[i] = math.Log(v*0x1p54) - 54*math.Ln2
		} else {
			out[i] = math.Log(v)
		}
	}
}

// SinCos sets the sine and cosine of each x[i], to an absolute error under 1e-15 for |x[i]| < 1e15.
func SinCos(sin, cos, x []float64) {
	if n := len(x); useAVX2 && n > 0 {
		sinCosAVX2(first(sin, n), first(cos, n), &x[0], n)
		return
	}
	for i, v := range x {
		sin[i], cos[i] = math.Sincos(v)
	}
}

// Axpy adds a·x[i] to y[i].
func Axpy(y []float64, a float64, x []float64) {
	if n := len(x); useAVX2 && n > 0 {
		axpyAVX2(first(y, n), a, &x[0], n)
		return
	}
	for i, v := range x {
		y[i] += a * v
	}
}

// Mul sets out[i] to x[i]·y[i].
func Mul(out, x, y []float64) {
	if n := len(x); useAVX2 && n > 0 {
		mulAVX2(first(out, n), &x[0], first(y, n), n)
		return
	}
	for i, v := range x {
		out[i] = v * y[i]
	}
}
