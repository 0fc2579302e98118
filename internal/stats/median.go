package stats

import "slices"

// MedianInPlace returns the middle value, and reorders its argument. The median of nothing is 0.
func MedianInPlace(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	upper := len(values) / 2
	partitionAt(values, upper)
	return (slices.Max(values[:(len(values)+1)/2]) + values[upper]) / 2
}

// partitionAt puts values[k] where sorting would, with none larger before it. It is Hoare's selection.
func partitionAt(values []float64, k int) {
	const mostRounds = 32 // an unlucky order is left to the sort, whose time is bounded
	for round := 0; round < mostRounds && len(values) > 1; round++ {
		pivot, low, high := values[k], 0, len(values)-1
		for low <= high {
			for values[low] < pivot {
				low++
			}
			for values[high] > pivot {
				high--
			}
			if low <= high {
				values[low], values[high] = values[high], values[low]
				low, high = low+1, high-1
			}
		}
		switch {
		case k <= high:
			values = values[:high+1]
		case k >= low:
			values, k = values[low:], k-low
		default:
			return
		}
	}
	slices.Sort(values)
}
