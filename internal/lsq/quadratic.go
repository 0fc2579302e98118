package lsq

import "slices"

// Quadratic is a loss's local model: a step d changes it by about g·d + d·H·d/2.
type Quadratic struct {
	Gradient []float64
	// Matrix is H, n by n and row by row. Only its lower triangle is read. Zeros
	// at the start of a row cost nothing, so order the parameters to make it banded.
	Matrix []float64
}

// Reset makes the model zero, for n parameters.
func (q *Quadratic) Reset(n int) {
	q.Gradient, q.Matrix = zeroed(q.Gradient, n), zeroed(q.Matrix, n*n)
}

// Row returns row i of the matrix, up to and including the diagonal.
func (q *Quadratic) Row(i int) []float64 {
	return q.Matrix[i*len(q.Gradient):][:i+1]
}

// AddRidge adds the model of weight·(x[i] - centre)², where offset is x[i] - centre.
func (q *Quadratic) AddRidge(i int, weight, offset float64) {
	q.Gradient[i] += 2 * weight * offset
	q.Row(i)[i] += 2 * weight
}

// AddBlock adds the model of a part of the loss whose parameter j is this model's index[j].
// The indices must be distinct.
func (q *Quadratic) AddBlock(block *Quadratic, index []int) {
	for j, row := range index {
		q.Gradient[row] += block.Gradient[j]
		for k, entry := range block.Row(j) {
			q.Row(max(row, index[k]))[min(row, index[k])] += entry
		}
	}
}

func zeroed[T any](buffer []T, n int) []T {
	buffer = resized(buffer, n)
	clear(buffer)
	return buffer
}

func resized[T any](buffer []T, n int) []T { return slices.Grow(buffer[:0], n)[:n] }
