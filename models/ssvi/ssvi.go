// Package ssvi is the surface SVI of Gatheral and Jacquier (2014) with their
// power-law curvature and a flat at-the-money volatility.
package ssvi

import "math"

// MaxPower is the largest Power of a surface that is free of arbitrage.
const MaxPower = 0.5

// Surface has total variance θ/2·(1 + ρφk + √((φk+ρ)² + 1 - ρ²)) at log-moneyness k,
// where θ = Vol²·years and φ = η / (θ^γ·(1+θ)^(1-γ)). It is free of static
// arbitrage if Eta is at most MaxEta(Rho) and Power at most MaxPower.
type Surface struct {
	Vol   float64 `json:"vol"`
	Rho   float64 `json:"rho"`
	Eta   float64 `json:"eta"`
	Power float64 `json:"power"` // γ
}

// MaxEta returns the largest Eta of a surface that is free of arbitrage.
func MaxEta(rho float64) float64 { return 2 / (1 + math.Abs(rho)) }

// Slice is a surface at one maturity.
type Slice struct {
	surface        Surface
	theta, phi     float64
	logPhiByLogVol float64
	logPhiByPower  float64
}

// At returns the smile of a positive maturity.
func (s Surface) At(years float64) Slice {
	theta := s.Vol * s.Vol * years
	return Slice{
		surface: s, theta: theta,
		phi:            s.Eta / (math.Pow(theta, s.Power) * math.Pow(1+theta, 1-s.Power)),
		logPhiByLogVol: -2 * (s.Power + (1-s.Power)*theta/(1+theta)),
		logPhiByPower:  math.Log1p(1 / theta),
	}
}

// Variance returns the total variance at log-moneyness k.
func (s *Slice) Variance(k float64) float64 {
	x := s.phi * k
	return s.theta / 2 * (1 + s.surface.Rho*x + s.root(x))
}

// Gradient returns the derivative of Variance in each of the surface's fields.
func (s *Slice) Gradient(k float64) Surface {
	x, rho := s.phi*k, s.surface.Rho
	root := s.root(x)
	byLogPhi := s.theta / 2 * x * (rho + (x+rho)/root)
	return Surface{
		Vol:   (2*s.Variance(k) + byLogPhi*s.logPhiByLogVol) / s.surface.Vol,
		Rho:   s.theta / 2 * x * (1 + 1/root),
		Eta:   byLogPhi / s.surface.Eta,
		Power: byLogPhi * s.logPhiByPower,
	}
}

func (s *Slice) root(x float64) float64 { return math.Sqrt(x*x + 2*s.surface.Rho*x + 1) }
