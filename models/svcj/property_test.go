package svcj

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/eventvol/eventvol/internal/lsq"
	"github.com/eventvol/eventvol/models/black"
)

// randomCase draws far beyond what markets give, from a day to ten years.
func randomCase(random *rand.Rand) (p Params, years float64) {
	between := func(low, high float64) float64 { return low + (high-low)*random.Float64() }
	scaled := func(low, high float64) float64 { return math.Exp(between(math.Log(low), math.Log(high))) }
	return Params{
		V0: scaled(0.003, 1), Kappa: scaled(0.01, 30), Theta: scaled(0.005, 0.5), Sigma: scaled(0.01, 4), Rho: between(-0.99, 0.99),
		Lambda: scaled(0.01, 20), JumpMean: between(-0.3, 0.1), JumpSD: scaled(0.003, 0.3), VarianceJump: scaled(0.001, 0.5), JumpSlope: between(-3, 1),
	}, scaled(1.0/365, 10)
}

func exponentAt(p Params, years, u float64) complex128 {
	t, out := newTransform(p, years, 0), make([]exponent, 1)
	t.evaluate(out, []float64{u})
	return out[0].value
}

// Stepping through time has no logarithm, and so no branch to get wrong.
func TestTransformSolvesItsEquations(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	re := func(x float64) complex128 { return complex(x, 0) }
	for range 1500 {
		p, years := randomCase(random)
		u := math.Exp(6*random.Float64() - 2)
		z := complex(0.5, u)
		jump := func(z, b complex128) complex128 {
			return cmplx.Exp(re(p.JumpMean)*z+re(p.JumpSD*p.JumpSD/2)*z*z)/(1-re(p.VarianceJump)*(re(p.JumpSlope)*z+b)) - 1
		}
		compensator := z * jump(1, 0)
		slope := func(b complex128) complex128 {
			return z*(z-1)/2 + (re(p.Rho*p.Sigma)*z-re(p.Kappa))*b + re(p.Sigma*p.Sigma/2)*b*b
		}
		gain := func(b complex128) complex128 { return re(p.Kappa*p.Theta)*b + re(p.Lambda)*(jump(z, b)-compensator) }
		var a, b complex128
		for now := 0.0; now < years; { // Runge-Kutta, with short steps while the solution is young
			step := min(years-now, 0.1/(p.Kappa+p.Sigma*(u+1)), 1e-5+now/20)
			h := re(step)
			b2 := b + h/2*slope(b)
			b3 := b + h/2*slope(b2)
			b4 := b + h*slope(b3)
			a += h / 6 * (gain(b) + 2*gain(b2) + 2*gain(b3) + gain(b4))
			b += h / 6 * (slope(b) + 2*slope(b2) + 2*slope(b3) + slope(b4))
			now += step
		}
		if got, want := exponentAt(p, years, u), a+re(p.V0)*b; !(cmplx.Abs(got-want) < 1e-5*cmplx.Abs(want)) {
			t.Fatalf("%+v, %v years, u %v: got %v, want %v", p, years, u, got, want)
		}
	}
}

func randomOptions(random *rand.Rand, p Params, years float64) (options black.Options) {
	sd := math.Sqrt(-8 * real(exponentAt(p, years, 0)))
	for _, reach := range []float64{0.01, 1, 4} {
		options = options.Append(math.Exp(min(reach*sd, 1)*random.NormFloat64()), math.Copysign(1, random.NormFloat64()))
	}
	return options
}

func TestPricesMatchPlainQuadrature(t *testing.T) {
	random, worst := rand.New(rand.NewPCG(3, 4)), 0.0
	nodes, weights := make([]float64, order), make([]float64, order)
	quad.Legendre{}.FixedLocations(nodes, weights, 0, 1)
	for range 120 {
		p, years := randomCase(random)
		options, got, integrals := randomOptions(random, p, years), make([]float64, 3), make([]float64, 3)
		p.Price(got, options, years)
		diffusion := p
		diffusion.Lambda = 0
		for from, width := 0.0, 0.25; real(exponentAt(diffusion, years, from)) > -24; from, width = from+width, min(1.1*width, 3) {
			for n, node := range nodes {
				u := from + width*node
				psi := exponentAt(p, years, u)
				for i, k := range options.LogStrike {
					integrals[i] += width * weights[n] * math.Exp(real(psi)) * math.Cos(imag(psi)-u*k) / (u*u + 0.25)
				}
			}
		}
		for i, strike := range options.Strike {
			want := []float64{strike, 1}[int(options.Sign[i]+1)/2] - math.Sqrt(strike)/math.Pi*integrals[i]
			if worst = max(worst, math.Abs(got[i]-want)); !(worst < 5e-11) {
				t.Fatalf("%+v, %v years, strike %v: got %v, want %v", p, years, strike, got[i], want)
			}
		}
	}
	t.Logf("worst error %.1e", worst)
}

func TestJacobianMatchesBumps(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for trial := range 150 {
		p, years := randomCase(random)
		if trial%10 == 0 {
			p.Sigma, p.Lambda = 1e-3, 1e-4
		}
		options, columns := randomOptions(random, p, years), lsq.Columns(Count, 3)
		prices, up, down := make([]float64, 3), make([]float64, 3), make([]float64, 3)
		p.Jacobian(prices, columns, options, years)
		for j, column := range columns {
			above, below := p.Vector(), p.Vector()
			bump := 1e-4 * max(math.Abs(above[j]), 0.003)
			above[j] += bump
			below[j] -= bump
			above.Params().Price(up, options, years)
			below.Params().Price(down, options, years)
			for i, got := range column {
				if want := (up[i] - down[i]) / (2 * bump); !(math.Abs(got-want) < 1e-4*math.Abs(want)+2e-11/bump) {
					t.Fatalf("%+v, %v years, strike %v, parameter %d: got %v, want %v", p, years, options.Strike[i], j, got, want)
				}
			}
		}
	}
}

func BenchmarkJacobian(b *testing.B) {
	p := Params{0.02, 3, 0.04, 0.9, -0.75, 0.5, -0.05, 0.06, 0.05, -0.5}
	for _, n := range []int{1, 200} {
		options, prices, columns := black.Options{}, make([]float64, n), lsq.Columns(Count, n)
		for i := range n {
			options = options.Append(0.7+0.5*float64(i)/float64(n), 1)
		}
		b.Run(fmt.Sprint(n, "-strikes"), func(b *testing.B) {
			for b.Loop() {
				p.Jacobian(prices, columns, options, 0.25)
			}
		})
	}
}
