package main

import (
	"fmt"
	"math"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

// ways is how many registers' worth of elements a loop works on at once. Interleaving
// their instructions hides the latency of the long polynomial chains.
const ways = 2

// vector is a value in a formula: one register or memory operand for each way.
// A value that all ways share has a single operand.
type vector []operand.Op

func (v vector) way(i int) operand.Op { return v[i%len(v)] }

func repeat(bits uint64) operand.Mem {
	symbol := asm.GLOBL(fmt.Sprintf("x%016x", bits), asm.RODATA|asm.NOPTR)
	for i := range 4 {
		asm.DATA(8*i, operand.U64(bits))
	}
	return symbol
}

var constants = map[uint64]operand.Mem{}

func bitPattern(bits uint64) vector {
	if _, ok := constants[bits]; !ok {
		constants[bits] = repeat(bits)
	}
	return vector{constants[bits]}
}

func constant(value float64) vector { return bitPattern(math.Float64bits(value)) }

func signBit() vector { return bitPattern(1 << 63) }

// emit returns fresh registers, one for each way of the widest input, filled by instruction.
func emit(instruction func(way int, result operand.Op), inputs ...vector) vector {
	var result vector
	for _, input := range inputs {
		for len(result) < len(input) {
			result = append(result, asm.YMM())
		}
	}
	for way, register := range result {
		instruction(way, register)
	}
	return result
}

func inRegister(op operand.Op) operand.Op {
	if !operand.IsMem(op) {
		return op
	}
	register := asm.YMM()
	asm.VMOVUPD(op, register)
	return register
}

func loaded(v vector) vector {
	registers := make(vector, len(v))
	for way := range v {
		registers[way] = inRegister(v[way])
	}
	return registers
}

// spill moves a value to the stack: avo's allocator fails rather than spills.
func spill(v vector) vector {
	slots := make(vector, len(v))
	for way := range v {
		slots[way] = frame.next()
		asm.VMOVUPD(inRegister(v[way]), slots[way])
	}
	return slots
}

func binary(instruction func(...operand.Op)) func(a, b vector) vector {
	return func(a, b vector) vector {
		return emit(func(i int, result operand.Op) { instruction(b.way(i), inRegister(a.way(i)), result) }, a, b)
	}
}

var (
	add    = binary(asm.VADDPD)
	sub    = binary(asm.VSUBPD)
	mul    = binary(asm.VMULPD)
	div    = binary(asm.VDIVPD)
	and    = binary(asm.VANDPD)
	or     = binary(asm.VORPD)
	xor    = binary(asm.VXORPD)
	unless = binary(asm.VANDNPD) // b where the mask a is clear, and zero elsewhere
	least  = binary(asm.VMINPD)  // passes on a NaN in b
	most   = binary(asm.VMAXPD)  // passes on a NaN in b
	addInt = binary(asm.VPADDQ)
	equal  = comparison(0x00)
	less   = comparison(0x11)
)

func comparison(predicate operand.U8) func(a, b vector) vector {
	return binary(func(ops ...operand.Op) { asm.VCMPPD(predicate, ops[0], ops[1], ops[2]) })
}

func abs(v vector) vector { return and(v, bitPattern(1<<63-1)) }

func sqrt(v vector) vector {
	return emit(func(i int, result operand.Op) { asm.VSQRTPD(v[i], result) }, v)
}

func shiftLeft(v vector, bits operand.U8) vector {
	return emit(func(i int, result operand.Op) { asm.VPSLLQ(bits, v[i], result) }, v)
}

func shiftRight(v vector, bits operand.U8) vector {
	return emit(func(i int, result operand.Op) { asm.VPSRLQ(bits, v[i], result) }, v)
}

// choose returns yes where the mask's sign bit is set, and no elsewhere.
func choose(mask, yes, no vector) vector {
	return emit(func(i int, result operand.Op) {
		asm.VBLENDVPD(inRegister(mask.way(i)), yes.way(i), inRegister(no.way(i)), result)
	}, mask, yes, no)
}

// mulAdd returns a·b + c, rounded once.
func mulAdd(a, b, c vector) vector {
	return emit(func(i int, result operand.Op) {
		asm.VMOVUPD(c.way(i), result)
		asm.VFMADD231PD(b.way(i), inRegister(a.way(i)), result)
	}, a, b, c)
}

// hornerStep overwrites sum, which must have a register for each way, with sum·x + term.
func hornerStep(sum, x, term vector) {
	for i := range sum {
		asm.VFMADD213PD(term.way(i), x.way(i), sum[i])
	}
}

// splat copies a shared value into a register for each way of like.
func splat(shared, like vector) vector {
	return emit(func(_ int, result operand.Op) { asm.VMOVUPD(shared[0], result) }, like)
}

// polynomial evaluates coefficients, given from the constant term up.
func polynomial(x vector, coefficients []float64) vector {
	last := len(coefficients) - 1
	sum := splat(constant(coefficients[last]), x)
	for i := last - 1; i >= 0; i-- {
		hornerStep(sum, x, constant(coefficients[i]))
	}
	return sum
}
