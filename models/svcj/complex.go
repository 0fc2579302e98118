package svcj

import "math"

// These are several times faster than math/cmplx and complex division, which
// guard against overflows that the transform never comes near.

func norm(z complex128) float64 { return real(z)*real(z) + imag(z)*imag(z) }

func times(a float64, z complex128) complex128 { return complex(a*real(z), a*imag(z)) }

func inverse(z complex128) complex128 { return times(1/norm(z), complex(real(z), -imag(z))) }

// sqrtRight returns the root of a number whose real part is positive.
func sqrtRight(z complex128) complex128 {
	re := math.Sqrt((math.Sqrt(norm(z)) + real(z)) / 2)
	return complex(re, imag(z)/(2*re))
}

// logRatio returns log(1+y)/y and its derivative, given also 1/(1+y).
func logRatio(y, inverseSum complex128) (ratio, slope complex128) {
	if norm(y) > 0.01 {
		inverseY := inverse(y)
		ratio = complex(math.Log(norm(1+y))/2, math.Atan2(imag(y), 1+real(y))) * inverseY
		return ratio, (inverseSum - ratio) * inverseY
	}
	// The series of 2·atanh(y/(2+y)).
	half := inverse(2 + y)
	square := y * half * y * half
	rest := 1.0/3 + square*(1.0/5+square*(1.0/7+square*(1.0/9+times(1.0/11, square))))
	return times(2, half) * (1 + square*rest), -half * (inverseSum + times(2, half*half*y*rest))
}

// decayRatio returns (1 - exp(-x))/x and its derivative, given also exp(-x) and 1/x.
func decayRatio(x, decay, inverseX complex128) (ratio, slope complex128) {
	if norm(x) > 1e-3 {
		ratio = (1 - decay) * inverseX
		return ratio, (decay - ratio) * inverseX
	}
	rest := 0.5 - x*(1.0/6-x*(1.0/24-x*(1.0/120-x*(1.0/720-x*(1.0/5040-times(1.0/40320, x))))))
	ratio = 1 - x*rest
	return ratio, rest - ratio
}
