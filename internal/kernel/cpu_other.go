//go:build !amd64 || purego

package kernel

var useAVX2 = false

// These stand in for the assembly, and are never called.

func expAVX2(_, _ *float64, _ int)                                                        {}
func logAVX2(_, _ *float64, _ int)                                                        {}
func sinCosAVX2(_, _, _ *float64, _ int)                                                  {}
func axpyAVX2(_ *float64, _ float64, _ *float64, _ int)                                   {}
func mulAVX2(_, _, _ *float64, _ int)                                                     {}
func dotAVX2(_ *[1]float64, _, _ *[1]*float64, _ int)                                     {}
func rowAVX2(_ *[4]float64, _ *[1]*float64, _ *[4]*float64, _ int)                        {}
func tileAVX2(_ *[12]float64, _ *[3]*float64, _ *[4]*float64, _ int)                      {}
func millsAVX2(_, _, _, _ *float64, _ int)                                                {}
func blackAVX2(_, _, _, _, _, _ *float64, _, _, _ float64, _ int)                         {}
func addBlackAVX2(_, _, _, _, _, _ *float64, _, _, _, _ float64, _ int)                   {}
func blackEachAVX2(_, _, _, _, _, _ *float64, _, _ float64, _ *float64, _ float64, _ int) {}
