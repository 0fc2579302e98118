//go:build !purego

package kernel32

import "golang.org/x/sys/cpu"

func fastest() kernels {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return plain
	}
	return kernels{
		affine:  affineVector,
		addDots: addDotsVector,
		scaleColumns: func(out, in Matrix, factors []float32) {
			scaleColumnsAVX2(out.start(out.Rows, in.Cols), in.start(out.Rows, in.Cols), start(factors, in.Cols), out.Rows, in.Cols)
		},
		addScaledColumns: func(out, in Matrix, factors []float32) {
			addScaledColumnsAVX2(out.start(out.Rows, in.Cols), in.start(out.Rows, in.Cols), start(factors, in.Cols), out.Rows, in.Cols)
		},
		tanh:         func(out, x []float32) { tanhAVX2(start(out, len(x)), start(x, len(x)), len(x)) },
		tanhBackward: func(gradient, y []float32) { tanhBackwardAVX2(start(gradient, len(y)), start(y, len(y)), len(y)) },
		exp:          func(out, x []float32) { expAVX2(start(out, len(x)), start(x, len(x)), len(x)) },
		gelu:         geluVector,
		adam:         adamVector,
		black:        blackVector,
		huber:        huberVector,
	}
}

// start returns the address of x, once sure that assembly may read n values there.
func start(x []float32, n int) *float32 {
	if n%Lanes != 0 || n <= 0 || len(x) < n {
		panic("kernel32: a vector is too short, or not a whole number of lanes")
	}
	return &x[0]
}

func (m Matrix) start(rows, cols int) *float32 {
	if m.Cols != cols || cols%Lanes != 0 {
		panic("kernel32: rows differ in length, or are not a whole number of lanes")
	}
	return start(m.Data, rows*cols)
}

var noBias [4]float32

func affineVector(out, in Matrix, weights Weights, bias []float32) {
	out.start(out.Rows, in.Cols)
	source := in.start(in.Rows, in.Cols)
	_ = weights.Data[(out.Rows-1)*weights.ByOutput+(in.Rows-1)*weights.ByInput]
	for i := 0; i < out.Rows; {
		rows, offsets := min(out.Rows-i, 4), &noBias[0]
		if rows == 3 {
			rows = 2
		}
		if bias != nil {
			offsets = &bias[i : i+rows][0]
		}
		target, first := &out.Data[i*out.Cols], &weights.Data[i*weights.ByOutput]
		switch rows {
		case 4:
			affine4AVX2(target, source, first, offsets, in.Rows, in.Cols, weights.ByOutput, weights.ByInput)
		case 2:
			affine2AVX2(target, source, first, offsets, in.Rows, in.Cols, weights.ByOutput, weights.ByInput)
		default:
			affine1AVX2(target, source, first, offsets, in.Rows, in.Cols, weights.ByOutput, weights.ByInput)
		}
		i += rows
	}
}

func addDotsVector(sums []float32, a, b Matrix) {
	if b.Rows == 1 {
		a, b = b, a // the sums lie in the same order, and the assembly takes b's rows in fours
	}
	a.start(a.Rows, a.Cols)
	right, groups := b.start(b.Rows, a.Cols), b.Rows/4
	_ = sums[a.Rows*b.Rows-1]
	for i := 0; i < a.Rows && groups > 0; {
		target, left := &sums[i*b.Rows], &a.Data[i*a.Cols]
		switch a.Rows - i {
		case 1:
			dots1AVX2(target, left, right, groups, a.Cols, b.Rows)
			i++
		case 2, 4: // one row alone has too few sums to hide their latency
			dots2AVX2(target, left, right, groups, a.Cols, b.Rows)
			i += 2
		default:
			dots3AVX2(target, left, right, groups, a.Cols, b.Rows)
			i += 3
		}
	}
	for j := 4 * groups; j < b.Rows; j++ {
		for i := range a.Rows {
			sums[i*b.Rows+j] += dotAVX2(&a.Data[i*a.Cols], &b.Data[j*b.Cols], a.Cols)
		}
	}
}
