package svcj

import (
	"math"
	"slices"
	"sync"

	"github.com/eventvol/eventvol/internal/kernel"
	"github.com/eventvol/eventvol/models/black"
)

// Accuracy is about the greatest error of a price, per unit of the forward.
const Accuracy = 1e-11

const (
	// resolution is the least time value that is not the quadrature's noise, at the money.
	resolution = 1e-12
	blockSize  = 12 // strikes at a time
)

// Price sets the prices of options that expire in the given years.
// A price does not depend on the other options, and never lies outside its arbitrage bounds.
func (p Params) Price(out []float64, options black.Options, years float64) {
	p.Jacobian(out, nil, options, years)
}

// Jacobian is Price, and also sets columns[j] to the prices' derivatives in parameter j.
// It may be given fewer than Count columns. The derivatives need some variance before expiry.
func (p Params) Jacobian(out []float64, columns [][]float64, options black.Options, years float64) {
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	t := newTransform(p, max(years, 0), len(columns))
	w.build(&t)
	for from := 0; from < options.Len(); from += blockSize {
		block := options.Slice(from, min(from+blockSize, options.Len()))
		w.integrate(block.LogStrike)
		black.Value(w.lognormal, block, 0, w.variance)
		for i, strike := range block.Strike {
			scale, integrals := math.Sqrt(strike), w.integrals[i*len(w.series):]
			price, intrinsic := w.lognormal.Price[i]+scale*integrals[0], max(block.Sign[i]*(1-strike), 0)
			if len(w.panels) > 0 && price-intrinsic < resolution*scale {
				price = intrinsic
			}
			out[from+i] = min(price, intrinsic+min(strike, 1))
			for j, column := range columns {
				column[from+i] = scale * integrals[1+j]
			}
		}
	}
}

type workspace struct {
	expansion
	lognormal black.Values
	sin, cos  []float64
	weights   [blockSize][]float64
	integrals [blockSize * (1 + Count)]float64
}

var workspaces = sync.Pool{New: func() any { return &workspace{lognormal: black.NewValues(blockSize)} }}

// integrate sets the integrals of each series for a block of strikes. A Legendre polynomial times a
// wave integrates exactly to a spherical Bessel function, so a far strike costs no more than a near one.
func (w *workspace) integrate(logStrikes []float64) {
	angles := w.sin[:0]
	for _, k := range logStrikes {
		for _, p := range w.panels {
			angles = append(angles, (k-p.frequency)*p.halfWidth, k*p.middle)
		}
	}
	w.sin, w.cos = angles, slices.Grow(w.cos[:0], len(angles))[:len(angles)]
	kernel.SinCos(w.sin, w.cos, angles)

	at, size := 0, 2*order*len(w.panels)
	for i, k := range logStrikes {
		w.weights[i] = slices.Grow(w.weights[i][:0], size)[:size]
		for j, p := range w.panels {
			weights := (*[2 * order]float64)(w.weights[i][2*order*j:])
			bessel := (*[order]float64)(weights[:])
			sphericalBessel(bessel, (k-p.frequency)*p.halfWidth, w.sin[at], w.cos[at])
			sin, cos := w.sin[at+1], w.cos[at+1]
			for n, value := range bessel {
				weights[n], weights[order+n] = value*cos, value*sin
			}
			at += 2
		}
	}
	kernel.Products(w.integrals[:], w.weights[:len(logStrikes)], w.series)
}

// sphericalBessel sets out[n] to j_n(x). Recurring upwards loses digits once n passes x,
// but from x = 2 on it loses them only where the coefficients are too small to matter.
func sphericalBessel(out *[order]float64, x, sin, cos float64) {
	if math.Abs(x) >= 2 {
		inverse := 1 / x
		previous, current, factor := cos*inverse, sin*inverse, inverse
		for n := range out {
			out[n] = current
			previous, current, factor = current, factor*current-previous, factor+2*inverse
		}
		return
	}
	// Downwards, on j_n(x)·(2n+1)!!/x^n, which tends to 1 as n grows.
	above, current, square := 1.0, 1.0, x*x
	for n := order - 1; n >= 0; n-- {
		out[n] = current
		above, current = current, current-square*inverseOdd[n]*inverseOdd[n+1]*above
	}
	scale := 1.0
	if x != 0 {
		scale = sin / (x * out[0])
	}
	for n := range out {
		out[n] *= scale
		scale *= x * inverseOdd[n+1]
	}
}

// inverseOdd[n] is 1/(2n+1).
var inverseOdd = func() (table [order + 1]float64) {
	for n := range table {
		table[n] = 1 / float64(2*n+1)
	}
	return table
}()
