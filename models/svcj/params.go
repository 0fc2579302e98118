// Package svcj prices European options under stochastic volatility with correlated jumps
// (Duffie, Pan and Singleton, 2000). The models of Heston, Bates, Merton and Black are its
// special cases. Prices are undiscounted, and prices and strikes are per unit of the forward.
package svcj

import (
	"math"

	"github.com/eventvol/eventvol/models/black"
)

// Params define the law of the forward F and its variance V, with time in years:
//
//	d log F = drift·dt + √V·dW + Y·dN
//	dV      = Kappa·(Theta - V)·dt + Sigma·√V·dB + Z·dN
//
// W and B have correlation Rho, N counts jumps at the rate Lambda, Z is exponential, and
// Y is normal given Z. The drift makes F a martingale. Rho must lie in [-1, 1], and
// JumpSlope·VarianceJump below 1; only Rho, JumpMean and JumpSlope may be negative.
type Params struct {
	V0    float64 `json:"v0"`
	Kappa float64 `json:"kappa"`
	Theta float64 `json:"theta"`
	Sigma float64 `json:"sigma"`
	Rho   float64 `json:"rho"`

	Lambda       float64 `json:"lambda"`
	JumpMean     float64 `json:"jump_mean"`     // of Y, where Z is 0
	JumpSD       float64 `json:"jump_sd"`       // of Y, given Z
	VarianceJump float64 `json:"variance_jump"` // the mean of Z
	JumpSlope    float64 `json:"jump_slope"`    // of Y's mean in Z
}

// The parameters' places in a Vector and in a Jacobian.
const (
	V0 = iota
	Kappa
	Theta
	Sigma
	Rho
	Lambda
	JumpMean
	JumpSD
	VarianceJump
	JumpSlope
	Count
)

// Vector holds a number for each parameter.
type Vector [Count]float64

// Vector returns the parameters in order.
func (p Params) Vector() Vector {
	return Vector{p.V0, p.Kappa, p.Theta, p.Sigma, p.Rho, p.Lambda, p.JumpMean, p.JumpSD, p.VarianceJump, p.JumpSlope}
}

// Params is the inverse of Params.Vector.
func (v Vector) Params() Params {
	return Params{v[V0], v[Kappa], v[Theta], v[Sigma], v[Rho], v[Lambda], v[JumpMean], v[JumpSD], v[VarianceJump], v[JumpSlope]}
}

// JumpMoments returns the mean and the standard deviation of a jump in the log price.
func (p Params) JumpMoments() (mean, sd float64) {
	coupling := p.JumpSlope * p.VarianceJump
	return p.JumpMean + coupling, math.Hypot(p.JumpSD, coupling)
}

// WithATMVol returns the parameters with the V0 that gives the implied vol at the
// forward, or with next to no V0 if the other parameters alone give more.
func (p Params) WithATMVol(years, vol float64) Params {
	const maxSteps, leastV0 = 50, 1e-12
	atTheMoney := black.Options{}.Append(1, 1)
	target := math.Erf(vol * math.Sqrt(years/8))
	price, jacobian := []float64{0}, [][]float64{{0}}
	p.V0 = vol * vol
	for range maxSteps {
		p.Jacobian(price, jacobian, atTheMoney, years)
		// The squared price is nearly linear in V0, so Newton's method runs on that.
		next := max(p.V0+(target*target-price[0]*price[0])/(2*price[0]*jacobian[V0][0]), leastV0)
		if !(math.Abs(next-p.V0) > 1e-10*p.V0) {
			break
		}
		p.V0 = next
	}
	return p
}
