// Package few takes a handful of examples through an nn.Net. They would leave an
// nn.Batch mostly padding, so here the vectors run along the layers instead.
package few

import (
	"slices"

	"github.com/eventvol/eventvol/internal/kernel32"
	"github.com/eventvol/eventvol/internal/nn"
)

// Pass is an nn.Pass whose inputs and outputs are example after example. Its Net must
// be of GELU, with hidden layers of one width that is a multiple of kernel32.Lanes.
type Pass struct {
	net            nn.Net
	input          []float32
	hidden, slopes []kernel32.Matrix
	deltas         [2]kernel32.Matrix
	ones           kernel32.Matrix
	last, byLast   kernel32.Matrix // the output layer, too narrow for a vector, and so transposed
}

// NewPass returns a pass for a number of examples.
func NewPass(n nn.Net, examples int) *Pass {
	rows := func(count int) kernel32.Matrix { return kernel32.NewMatrix(count, n.Sizes[1]) }
	outputs := n.Sizes[n.Layers()]
	f := &Pass{net: n, deltas: [2]kernel32.Matrix{rows(examples), rows(examples)}, ones: rows(examples), last: rows(outputs), byLast: rows(outputs)}
	f.ones.Data = slices.Repeat([]float32{1}, len(f.ones.Data))
	for range n.Layers() - 1 {
		f.hidden, f.slopes = append(f.hidden, rows(examples)), append(f.slopes, rows(examples))
	}
	return f
}

// Forward sets out to the network's outputs for in, which must not change before Backward.
func (f *Pass) Forward(out, in, weights []float32) {
	f.input = in
	for layer, values := range f.hidden {
		matrix, bias := f.layer(weights, layer)
		kernel32.Affine(values, matrix, kernel32.Weights{Data: f.below(layer), ByOutput: matrix.Rows, ByInput: 1}, nil)
		kernel32.AddScaledColumns(values, f.ones, bias.Data)
		kernel32.GELU(values.Data, f.slopes[layer].Data)
	}
	matrix, bias := f.layer(weights, len(f.hidden))
	transpose(f.last, matrix)
	for example := range f.ones.Rows {
		copy(out[example*bias.Cols:], bias.Data)
	}
	kernel32.AddDots(out, f.hidden[len(f.hidden)-1], f.last)
}

// Backward takes byOutput, a loss's derivatives in the outputs of the last
// Forward, and sets gradient to its derivatives in the weights.
func (f *Pass) Backward(gradient, byOutput, weights []float32) {
	top := len(f.hidden)
	byMatrix, byBias := f.layer(gradient, top)
	kernel32.Affine(f.byLast, f.hidden[top-1], kernel32.Weights{Data: byOutput, ByOutput: 1, ByInput: byBias.Cols}, nil)
	transpose(byMatrix, f.byLast)
	clear(byBias.Data)
	for example := range slices.Chunk(byOutput, byBias.Cols) {
		for i, slope := range example {
			byBias.Data[i] += slope
		}
	}
	delta, next := f.deltas[0], f.deltas[1]
	kernel32.Affine(delta, f.last, kernel32.Weights{Data: byOutput, ByOutput: byBias.Cols, ByInput: 1}, nil)
	for layer := top - 1; layer >= 0; layer-- {
		flat := kernel32.Matrix{Rows: 1, Cols: len(delta.Data), Data: delta.Data}
		kernel32.ScaleColumns(flat, flat, f.slopes[layer].Data)
		byMatrix, byBias = f.layer(gradient, layer)
		kernel32.Affine(byMatrix, delta, kernel32.Weights{Data: f.below(layer), ByOutput: 1, ByInput: byMatrix.Rows}, nil)
		kernel32.Affine(byBias, delta, kernel32.Weights{Data: f.ones.Data, ByInput: 1}, nil)
		if layer > 0 {
			matrix, _ := f.layer(weights, layer)
			clear(next.Data)
			kernel32.AddDots(next.Data, delta, matrix)
			delta, next = next, delta
		}
	}
}

func (f *Pass) layer(weights []float32, layer int) (matrix, bias kernel32.Matrix) {
	m, b := f.net.Layer(weights, layer)
	return kernel32.Matrix{Rows: f.net.Sizes[layer], Cols: len(b), Data: m}, kernel32.Matrix{Rows: 1, Cols: len(b), Data: b}
}

func (f *Pass) below(layer int) []float32 {
	if layer == 0 {
		return f.input
	}
	return f.hidden[layer-1].Data
}

func transpose(out, in kernel32.Matrix) {
	for i := range in.Rows {
		data, at := out.Data, i
		for _, value := range in.Row(i) {
			data[at] = value
			at += in.Rows
		}
	}
}
