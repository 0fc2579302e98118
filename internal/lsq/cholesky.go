package lsq

import "math"

// cholesky factors a symmetric matrix in place. It skips the zeros that begin
// each row, which stay zero in the factor, so a banded matrix is cheap.
type cholesky struct {
	packed  []float64 // the lower triangle, row by row
	first   []int     // each row's first column that is not zero
	inverse []float64 // of the factor's diagonal
}

func (c *cholesky) reset(n int) {
	c.packed, c.first, c.inverse = resized(c.packed, n*(n+1)/2), resized(c.first, n), resized(c.inverse, n)
}

func (c *cholesky) row(i int) []float64 { return c.packed[i*(i+1)/2:][:i+1] }

// factor reports whether the matrix is positive definite.
func (c *cholesky) factor() bool {
	for i := range c.first {
		row, first := c.row(i), 0
		for first < i && row[first] == 0 {
			first++
		}
		c.first[i] = first
		for j := first; j < i; j++ {
			from := max(first, c.first[j])
			row[j] = (row[j] - dot(row[from:j], c.row(j)[from:])) * c.inverse[j]
		}
		pivot := row[i] - dot(row[first:i], row[first:])
		if pivot <= 0 || !finite(pivot) {
			return false
		}
		c.inverse[i] = 1 / math.Sqrt(pivot)
	}
	return true
}

// solve replaces b by the solution of the factored system.
func (c *cholesky) solve(b []float64) {
	for i, first := range c.first {
		b[i] = (b[i] - dot(c.row(i)[first:i], b[first:])) * c.inverse[i]
	}
	for i := len(c.first) - 1; i >= 0; i-- {
		b[i] *= c.inverse[i]
		row := c.row(i)
		for j := c.first[i]; j < i; j++ {
			b[j] -= row[j] * b[i]
		}
	}
}

// dot multiplies a by the start of b. Its rows are too short to repay a call into a vector kernel.
func dot(a, b []float64) float64 {
	var even, odd float64
	b = b[:len(a)]
	for i := 1; i < len(a); i += 2 {
		even += a[i-1] * b[i-1]
		odd += a[i] * b[i]
	}
	if len(a)%2 == 1 {
		even += a[len(a)-1] * b[len(a)-1]
	}
	return even + odd
}
