package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// affine emits the product that fills some rows of a layer's output, holding a
// block of rows × vectors sums in registers while it runs down the inputs.
func affine(rows, vectors int) {
	function(fmt.Sprintf("affine%dAVX2", rows), "(out, in, weights, bias *float32, inputs, cols, byOutput, byInput int)")
	out, in, bias := argument("out"), argument("in"), argument("bias")
	rowBytes, byOutput, byInput := inBytes("cols"), inBytes("byOutput"), inBytes("byInput")
	threeOutputs := thrice(byOutput)
	sweep(rowBytes, vectors, func(offset reg.Register) {
		sums := make([]reg.VecVirtual, rows*vectors)
		for i := range sums {
			sums[i] = build.YMM()
			build.VBROADCASTSS(operand.Mem{Base: bias, Disp: i / vectors * floatBytes}, sums[i])
		}
		source, weights := build.GP64(), argument("weights")
		build.LEAQ(at(in, offset, 0), source)
		repeat(argument("inputs"), func() {
			values := make([]reg.VecVirtual, vectors)
			for v := range values {
				values[v] = load(operand.Mem{Base: source, Disp: v * vectorBytes})
			}
			for row := range rows {
				weight := build.YMM()
				build.VBROADCASTSS(strided(weights, byOutput, threeOutputs, row), weight)
				for v, value := range values {
					build.VFMADD231PS(weight, value, sums[row*vectors+v])
				}
			}
			build.ADDQ(rowBytes, source)
			build.ADDQ(byInput, weights)
		})
		target := copyOf(out)
		for row := range rows {
			for v := range vectors {
				build.VMOVUPS(sums[row*vectors+v], at(target, offset, v))
			}
			build.ADDQ(rowBytes, target)
		}
	})
	finish()
}

// dots emits the inner products of some rows of a with each group of four rows of b.
func dots(rows int) {
	function(fmt.Sprintf("dots%dAVX2", rows), "(sums, a, b *float32, groups, cols, stride int)")
	out, a, b := argument("sums"), argument("a"), argument("b")
	rowBytes, stride := inBytes("cols"), inBytes("stride")
	threeRows := thrice(rowBytes)
	repeat(argument("groups"), func() {
		sums := make([]reg.VecVirtual, rows*4)
		for i := range sums {
			sums[i] = zero()
		}
		left, right, count := copyOf(a), copyOf(b), copyOf(rowBytes)
		build.SHRQ(operand.U8(5), count)
		repeat(count, func() {
			values := make([]reg.VecVirtual, rows)
			for row := range values {
				values[row] = load(strided(left, rowBytes, threeRows, row))
			}
			for j := range 4 {
				other := load(strided(right, rowBytes, threeRows, j))
				for row, value := range values {
					build.VFMADD231PS(other, value, sums[row*4+j])
				}
			}
			build.ADDQ(operand.U8(vectorBytes), left)
			build.ADDQ(operand.U8(vectorBytes), right)
		})
		for row := range rows {
			totals, target := reduce(sums[row*4:]), strided(out, stride, nil, row)
			build.VADDPS(target, totals, totals)
			build.VMOVUPS(totals, target)
		}
		build.ADDQ(operand.U8(4*floatBytes), out)
		build.LEAQ(operand.Mem{Base: b, Index: rowBytes, Scale: 4}, b)
	})
	finish()
}

// reduce returns the totals of four vectors, side by side.
func reduce(four []reg.VecVirtual) reg.Register {
	build.VHADDPS(four[1], four[0], four[0])
	build.VHADDPS(four[3], four[2], four[2])
	build.VHADDPS(four[2], four[0], four[0])
	totals := build.XMM()
	build.VEXTRACTF128(operand.U8(1), four[0], totals)
	build.VADDPS(four[0].AsX(), totals, totals)
	return totals
}

func dot() {
	function("dotAVX2", "(a, b *float32, n int) float32")
	a, b := argument("a"), argument("b")
	sums := []reg.VecVirtual{zero(), zero(), zero(), zero()}
	sweep(inBytes("n"), laneVectors, func(offset reg.Register) {
		for v, sum := range sums {
			build.VFMADD231PS(at(b, offset, v), load(at(a, offset, v)), sum)
		}
	})
	total := reduce(sums)
	build.VHADDPS(total, total, total)
	build.VHADDPS(total, total, total)
	build.Store(total, build.ReturnIndex(0))
	finish()
}

// columnProduct emits the product of each row of a matrix with one row of factors.
func columnProduct(name string, add bool) {
	function(name, "(out, in, factors *float32, rows, cols int)")
	out, in, factors, rowBytes := argument("out"), argument("in"), argument("factors"), inBytes("cols")
	repeat(argument("rows"), func() {
		sweep(rowBytes, laneVectors, func(offset reg.Register) {
			for v := range laneVectors {
				value := load(at(in, offset, v))
				if add {
					sum := load(at(out, offset, v))
					build.VFMADD132PS(at(factors, offset, v), sum, value)
				} else {
					build.VMULPS(at(factors, offset, v), value, value)
				}
				build.VMOVUPS(value, at(out, offset, v))
			}
		})
		build.ADDQ(rowBytes, out)
		build.ADDQ(rowBytes, in)
	})
	finish()
}
