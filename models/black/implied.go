package black

import (
	"errors"
	"math"
)

// The two ways in which a price has no implied volatility.
var (
	ErrPriceTooLow  = errors.New("the price is at or below the option's intrinsic value")
	ErrPriceTooHigh = errors.New("the price is at or above the most that the option can pay")
)

// CheckPrice says why a price has no implied volatility, or returns nil.
func CheckPrice(strike, sign, price float64) error {
	ceiling := 1.0
	if sign < 0 {
		ceiling = strike
	}
	switch {
	case price >= ceiling:
		return ErrPriceTooHigh
	case price > max(sign*(1-strike), 0):
		return nil
	}
	return ErrPriceTooLow
}

// ImpliedSD sets sd[i] to the standard deviation, vol·√T, that reproduces
// prices[i], or to NaN where CheckPrice refuses that price.
func ImpliedSD(sd []float64, o Options, prices []float64) {
	for i, price := range prices {
		low, high := 0.0, 20.0
		for range 70 {
			sd[i] = (low + high) / 2
			if p, _, _ := value(o, i, 0, sd[i]*sd[i]); p > price {
				high = sd[i]
			} else {
				low = sd[i]
			}
		}
		if CheckPrice(o.Strike[i], o.Sign[i], price) != nil {
			sd[i] = math.NaN()
		}
	}
}
