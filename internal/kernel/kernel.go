// Package kernel holds the float64 vector arithmetic that pricing and fitting spend their time in.
package kernel

import "math"

// Name identifies the kernel set in use. Sets differ in the last bits of their results.
func Name() string { return "go" }

// Exp sets out[i] to exp(x[i]). The slices may be the same.
func Exp(out, x []float64) {
	for i, v := range x {
		out[i] = math.Exp(v)
	}
}

// Log sets out[i] to log(x[i]). The slices may be the same.
func Log(out, x []float64) {
	for i, v := range x {
		out[i] = math.Log(v)
	}
}

// Dot returns the sum of x[i]·y[i].
func Dot(x, y []float64) (sum float64) {
	for i, v := range x {
		sum += v * y[i]
	}
	return sum
}

// Axpy adds a·x[i] to y[i].
func Axpy(y []float64, a float64, x []float64) {
	for i, v := range x {
		y[i] += a * v
	}
}

// Mul sets out[i] to x[i]·y[i]. The slices may be the same.
func Mul(out, x, y []float64) {
	for i, v := range x {
		out[i] = v * y[i]
	}
}

// Gram sets gram, a full n×n matrix, to JᵀWJ and gradient to JᵀWr, where J has the n
// given columns and W is the diagonal matrix of weights. Nil weights are all 1.
func Gram(gram, gradient []float64, columns [][]float64, weights, residuals []float64) {
	n := len(columns)
	weighted := make([]float64, len(residuals))
	for i, column := range columns {
		if copy(weighted, column); weights != nil {
			Mul(weighted, weighted, weights)
		}
		gradient[i] = Dot(weighted, residuals)
		for j := range i + 1 {
			gram[i*n+j] = Dot(weighted, columns[j])
			gram[j*n+i] = gram[i*n+j]
		}
	}
}
