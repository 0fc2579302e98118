//go:build !purego

package kernel32

func geluVector(values, slopes []float32) {
	n := len(values)
	x, y := start(values, n), start(slopes, n)
	geluArgumentAVX2(y, x, n)
	tanhAVX2(y, y, n)
	geluFinishAVX2(x, y, n)
}

func adamVector(weights, gradient, mean, square []float32, rates AdamRates) {
	n := len(weights)
	adamAVX2(start(weights, n), start(gradient, n), start(mean, n), start(square, n), &rates.MeanGain, n)
}
