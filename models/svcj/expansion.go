package svcj

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/eventvol/eventvol/internal/kernel"
)

const (
	order = 16 // Legendre polynomials on a panel
	// tolerance bounds a panel's last two terms. The error in a price is over a hundred times less.
	tolerance = 100 * Accuracy
	// maxTrials ends the work on a law that has no density, whose integrand never settles.
	maxTrials = 3000
)

// panel is a stretch of the u axis, on which the integrand is exp(i·frequency·(u - middle)) times a polynomial.
type panel struct{ middle, halfWidth, frequency float64 }

// expansion approximates the integrand of Lewis's formula, less that of a lognormal law,
//
//	price = Black's price + √K/π · ∫ Re[exp(-iu·log K)·(exp(-variance·q/2) - exp ψ(u))/q] du,  q = u² + 1/4,
//
// by panels whose widths adapt to it. No strike enters, so all strikes share it.
type expansion struct {
	variance float64 // of the lognormal law
	panels   []panel
	// series[0] is the integrand's and the rest are its derivatives'. For each panel
	// they hold the real parts of the coefficients, and then the imaginary parts.
	series [][]float64

	exponents [order]exponent
	samples   [2 * (1 + Count)][order]float64
	trial     [2 * (1 + Count) * order]float64
	rows      [][]float64
}

// legendre holds the Gauss nodes on [-1, 1], and the matrix from values there to Legendre coefficients.
var legendre = sync.OnceValues(func() (nodes []float64, matrix [][]float64) {
	nodes, weights := make([]float64, order), make([]float64, order)
	quad.Legendre{}.FixedLocations(nodes, weights, -1, 1)
	matrix = make([][]float64, order)
	for i, node := range nodes {
		previous, current := 0.0, 1.0
		for degree := range matrix {
			n := float64(degree)
			matrix[degree] = append(matrix[degree], (n+0.5)*weights[i]*current)
			previous, current = current, ((2*n+1)*node*current-n*previous)/(n+1)
		}
	}
	return nodes, matrix
})

func (x *expansion) build(t *transform) {
	x.reset(t.derivatives)
	t.evaluate(x.exponents[:], []float64{0})
	x.variance = max(-8*real(x.exponents[0].value), 0) // so that the two laws agree at u = 0
	if lognormal := t.Sigma == 0 && t.Lambda == 0; !(x.variance > resolution*resolution) || lognormal && t.derivatives == 0 {
		return
	}
	from, width := 0.0, 1.5/math.Sqrt(x.variance)
	for range maxTrials {
		p := x.sample(t, from, width)
		excess := x.project() * p.halfWidth / tolerance
		if !(excess > 1) {
			x.accept(p)
			if from += width; x.isNegligibleBeyond(from) {
				return
			}
		}
		// The last terms grow about as this power of the width.
		width *= min(max(0.9*math.Pow(excess, -1.0/12), 0.25), 3)
		width = min(width, x.revivalWidth(t))
	}
}

func (x *expansion) reset(derivatives int) {
	if x.series == nil {
		x.series = make([][]float64, 1+Count)
		for i := range x.samples {
			x.rows = append(x.rows, x.samples[i][:])
		}
	}
	x.panels, x.series, x.rows = x.panels[:0], x.series[:1+derivatives], x.rows[:2*(1+derivatives)]
	for i := range x.series {
		x.series[i] = x.series[i][:0]
	}
}

// sample evaluates the integrand and its derivatives at a panel's nodes.
func (x *expansion) sample(t *transform, from, width float64) panel {
	const negligibleExponent = -30
	nodes, _ := legendre()
	p := panel{middle: from + width/2, halfWidth: width / 2}
	var u, lognormal [order]float64
	for i, node := range nodes {
		u[i] = p.middle + p.halfWidth*node
	}
	t.evaluate(x.exponents[:], u[:])
	if -x.variance*from*from/2 < negligibleExponent {
		// Only the model's tail is left, and it turns at a steady rate.
		p.frequency = imag(x.exponents[order-1].value-x.exponents[0].value) / (u[order-1] - u[0])
	} else {
		for i := range u {
			lognormal[i] = -x.variance * (u[i]*u[i] + 0.25) / 2
		}
		kernel.Exp(lognormal[:], lognormal[:])
	}

	var values exponentials
	for i := range u {
		values.set(i, x.exponents[i].value-complex(0, p.frequency*(u[i]-p.middle)))
	}
	values.compute(order)
	for i := range u {
		inverseQ := 1 / (u[i]*u[i] + 0.25)
		model := times(-inverseQ, values.get(i))
		x.samples[0][i], x.samples[1][i] = real(model)+lognormal[i]*inverseQ, imag(model)
		for j, by := range x.exponents[i].by[:t.derivatives] {
			x.samples[2*j+2][i], x.samples[2*j+3][i] = real(model*by), imag(model*by)
		}
	}
	return p
}

// project finds the samples' coefficients, and returns the size of the integrand's last two.
func (x *expansion) project() (size float64) {
	_, matrix := legendre()
	kernel.Products(x.trial[:], x.rows, matrix)
	last := func(row int) float64 {
		return math.Abs(x.trial[row*order+order-1]) + math.Abs(x.trial[row*order+order-2])
	}
	return last(0) + last(1)
}

// accept stores the trial coefficients, each times the 2·halfWidth·(-i)^n/π of its integral.
func (x *expansion) accept(p panel) {
	x.panels = append(x.panels, p)
	scale := 2 * p.halfWidth / math.Pi
	for i := range x.series {
		re, im := (*[order]float64)(x.trial[2*i*order:]), (*[order]float64)(x.trial[(2*i+1)*order:])
		for n := 0; n < order; n += 4 {
			re[n], im[n] = scale*re[n], scale*im[n]
			re[n+1], im[n+1] = scale*im[n+1], -scale*re[n+1]
			re[n+2], im[n+2] = -scale*re[n+2], -scale*im[n+2]
			re[n+3], im[n+3] = -scale*im[n+3], scale*re[n+3]
		}
		x.series[i] = append(x.series[i], x.trial[2*i*order:][:2*order]...)
	}
}

// farthest returns the transform at the latest panel's node of greatest u.
func (x *expansion) farthest() *exponent {
	if nodes, _ := legendre(); nodes[0] > 0 {
		return &x.exponents[0]
	}
	return &x.exponents[order-1]
}

// isNegligibleBeyond bounds the rest of the integral, allowing for the jumps' term to come round again.
func (x *expansion) isNegligibleBeyond(u float64) bool {
	e := x.farthest()
	envelope := max(real(e.value-e.jumps)+math.Sqrt(norm(e.jumps)), -x.variance*u*u/2)
	return !(math.Exp(envelope)/u > tolerance/100)
}

// revivalWidth limits a panel so that its nodes cannot step over the narrow
// peaks that many jumps of nearly one size put into the transform.
func (x *expansion) revivalWidth(t *transform) float64 {
	if count := math.Sqrt(norm(x.farthest().jumps)); count > 1 {
		return 16 / (math.Abs(t.JumpMean) * math.Sqrt(count))
	}
	return math.Inf(1)
}
