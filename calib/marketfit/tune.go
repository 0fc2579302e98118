package marketfit

import (
	"os"
	"strconv"
)

func env(name string, value float64) float64 {
	if v, err := strconv.ParseFloat(os.Getenv("X"+name), 64); err == nil {
		return v
	}
	return value
}
