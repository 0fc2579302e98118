// Package kernel32 holds the float32 vector arithmetic that neural networks spend their time in.
//
// Each kernel runs as AVX2 and FMA assembly where the processor has them, and
// otherwise as its plain Go twin. The two differ in the last bits of their results.
// Every vector and row is a whole number of Lanes long, so no kernel has a tail.
package kernel32

//go:generate go run -C ../../tools/kernel32gen . -pkg kernel32 -out ../../internal/kernel32/avx2_amd64.s -stubs ../../internal/kernel32/avx2_amd64.go

// Lanes divides the length of every vector and row.
const Lanes = 32

// Matrix is a dense matrix, stored row after row.
type Matrix struct {
	Rows, Cols int
	Data       []float32
}

// NewMatrix returns a matrix of zeros, with its columns rounded up to a multiple of Lanes.
func NewMatrix(rows, cols int) Matrix {
	cols = (cols + Lanes - 1) / Lanes * Lanes
	return Matrix{rows, cols, make([]float32, rows*cols)}
}

// Row returns row i, sharing its storage.
func (m Matrix) Row(i int) []float32 { return m.Data[i*m.Cols : (i+1)*m.Cols : (i+1)*m.Cols] }

// Slice returns rows i to j-1, sharing their storage.
func (m Matrix) Slice(i, j int) Matrix { return Matrix{j - i, m.Cols, m.Data[i*m.Cols : j*m.Cols]} }

// Weights is a matrix whose strides let it be read either way round:
// the weight from input k to output i is Data[i*ByOutput+k*ByInput].
type Weights struct {
	Data              []float32
	ByOutput, ByInput int
}

// kernels is one implementation of the package's functions.
type kernels struct {
	affine           func(out, in Matrix, weights Weights, bias []float32)
	addDots          func(sums []float32, a, b Matrix)
	scaleColumns     func(out, in Matrix, factors []float32)
	addScaledColumns func(out, in Matrix, factors []float32)
	tanh             func(out, x []float32)
	tanhBackward     func(gradient, y []float32)
	exp              func(out, x []float32)
	gelu             func(values, slopes []float32)
	adam             func(weights, gradient, mean, square []float32, rates AdamRates)
	black            func(out [3][]float32, layers []Options, by Lognormal, scratch Matrix)
	huber            func(values []float32, targets *Targets, delta float32) float32
}

var active = fastest()

// Affine sets out to weights·in, plus bias[i] in each row i. A nil bias is zero.
func Affine(out, in Matrix, weights Weights, bias []float32) { active.affine(out, in, weights, bias) }

// AddDots adds the inner product of a's row i and b's row j to sums[i*b.Rows+j].
func AddDots(sums []float32, a, b Matrix) { active.addDots(sums, a, b) }

// ScaleColumns sets each column j of out to factors[j] times that of in. The matrices may be the same.
func ScaleColumns(out, in Matrix, factors []float32) { active.scaleColumns(out, in, factors) }

// AddScaledColumns adds factors[j] times each column j of in to that of out. The matrices may be the same.
func AddScaledColumns(out, in Matrix, factors []float32) { active.addScaledColumns(out, in, factors) }

// Tanh sets out[i] to tanh(x[i]), within 2e-6 of its size. The slices may be the same.
func Tanh(out, x []float32) { active.tanh(out, x) }

// TanhBackward multiplies gradient[i] by the slope of tanh where its value is y[i].
func TanhBackward(gradient, y []float32) { active.tanhBackward(gradient, y) }

// Exp sets out[i] to exp(x[i]), with x[i] held within ±80 so that the result is
// finite and positive. The slices may be the same.
func Exp(out, x []float32) { active.exp(out, x) }
