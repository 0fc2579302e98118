package kernel32

import "math"

var plain = kernels{
	affine:           affineGo,
	addDots:          addDotsGo,
	scaleColumns:     scaleColumnsGo,
	addScaledColumns: addScaledColumnsGo,
	tanh:             tanhGo,
	tanhBackward:     tanhBackwardGo,
	exp:              expGo,
	gelu:             geluGo,
	adam:             adamGo,
	black:            blackGo,
	huber:            huberGo,
}

func affineGo(out, in Matrix, weights Weights, bias []float32) {
	// Sums stay in registers, eight columns at a time.
	for i := range out.Rows {
		var start float32
		if bias != nil {
			start = bias[i]
		}
		for j := 0; j < out.Cols; j += 8 {
			s0, s1, s2, s3, s4, s5, s6, s7 := start, start, start, start, start, start, start, start
			for k := range in.Rows {
				w, x := weights.Data[i*weights.ByOutput+k*weights.ByInput], (*[8]float32)(in.Data[k*in.Cols+j:])
				s0, s1, s2, s3 = s0+w*x[0], s1+w*x[1], s2+w*x[2], s3+w*x[3]
				s4, s5, s6, s7 = s4+w*x[4], s5+w*x[5], s6+w*x[6], s7+w*x[7]
			}
			*(*[8]float32)(out.Data[i*out.Cols+j:]) = [8]float32{s0, s1, s2, s3, s4, s5, s6, s7}
		}
	}
}

func addDotsGo(sums []float32, a, b Matrix) {
	for i := range a.Rows {
		for j := range b.Rows {
			var s0, s1, s2, s3 float32
			left, right := a.Row(i), b.Row(j)
			for k := 0; k < a.Cols; k += 4 {
				x, y := (*[4]float32)(left[k:]), (*[4]float32)(right[k:])
				s0, s1, s2, s3 = s0+x[0]*y[0], s1+x[1]*y[1], s2+x[2]*y[2], s3+x[3]*y[3]
			}
			sums[i*b.Rows+j] += s0 + s1 + s2 + s3
		}
	}
}

func scaleColumnsGo(out, in Matrix, factors []float32) {
	for i := range out.Rows {
		row := out.Row(i)
		for j, x := range in.Row(i) {
			row[j] = factors[j] * x
		}
	}
}

func addScaledColumnsGo(out, in Matrix, factors []float32) {
	for i := range out.Rows {
		row := out.Row(i)
		for j, x := range in.Row(i) {
			row[j] += factors[j] * x
		}
	}
}

// tanhGo is the minimax rational x·P(x²)/Q(x²) of cubics on |x| ≤ 7.
func tanhGo(out, x []float32) {
	for i, v := range x {
		v = min(max(v, -7), 7)
		square := v * v
		p := ((square+571.620168)*square+30648.3588)*square + 248565.11
		q := ((35.9565623*square+5265.59672)*square+113502.093)*square + 248565.11
		out[i] = v * p / q
	}
}

func tanhBackwardGo(gradient, y []float32) {
	for i, v := range y {
		gradient[i] *= 1 - v*v
	}
}

func expGo(out, x []float32) {
	for i, v := range x {
		out[i] = float32(math.Exp(float64(min(max(v, -80), 80))))
	}
}
