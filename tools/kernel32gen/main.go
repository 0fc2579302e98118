// Command kernel32gen writes the AVX2 and FMA assembly of internal/kernel32.
// Run it with go generate in that package.
package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	floatBytes  = 4
	vectorBytes = 32
	laneVectors = 4 // kernel32.Lanes, in vectors: every row's length is a multiple of it
)

func main() {
	build.ConstraintExpr("amd64,!purego")
	affine(4, 2)
	affine(2, 4)
	affine(1, 4)
	dots(3)
	dots(2)
	dots(1)
	dot()
	tanh()
	tanhBackward()
	exp()
	columnProduct("scaleColumnsAVX2", false)
	columnProduct("addScaledColumnsAVX2", true)
	geluArgument()
	geluFinish()
	adam()
	blackDistances()
	blackTails()
	huber()
	build.Generate()
}

func function(name, signature string) {
	build.TEXT(name, build.NOSPLIT, "func"+signature)
	build.Pragma("noescape")
}

func finish() {
	build.VZEROUPPER()
	build.RET()
}

func argument(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }

// inBytes loads an argument that counts floats.
func inBytes(name string) reg.Register {
	count := argument(name)
	build.SHLQ(operand.U8(2), count)
	return count
}

func copyOf(source reg.Register) reg.Register {
	copied := build.GP64()
	build.MOVQ(source, copied)
	return copied
}

// thrice returns three times a stride, which no addressing mode can scale by.
func thrice(stride reg.Register) reg.Register {
	tripled := build.GP64()
	build.LEAQ(operand.Mem{Base: stride, Index: stride, Scale: 2}, tripled)
	return tripled
}

// strided addresses one of four rows that start at base.
func strided(base, stride, tripled reg.Register, row int) operand.Mem {
	switch row {
	case 0:
		return operand.Mem{Base: base}
	case 3:
		return operand.Mem{Base: base, Index: tripled, Scale: 1}
	}
	return operand.Mem{Base: base, Index: stride, Scale: uint8(row)}
}

func load(from operand.Mem) reg.VecVirtual {
	vector := build.YMM()
	build.VMOVUPS(from, vector)
	return vector
}

func zero() reg.VecVirtual {
	vector := build.YMM()
	build.VXORPS(vector, vector, vector)
	return vector
}

var labels, constants int

func newLabel() operand.LabelRef {
	labels++
	name := fmt.Sprintf("loop%d", labels)
	build.Label(name)
	return operand.LabelRef(name)
}

func splat(value float32) reg.VecVirtual {
	constants++
	vector := build.YMM()
	build.VBROADCASTSS(build.ConstData(fmt.Sprintf("constant%d", constants), operand.F32(value)), vector)
	return vector
}

// repeat emits body count times, at least once. It uses up count.
func repeat(count reg.Register, body func()) {
	top := newLabel()
	body()
	build.DECQ(count)
	build.JNZ(top)
}

// sweep emits a loop over size bytes, at least once, that takes some vectors at a time.
func sweep(size reg.Register, vectors int, body func(offset reg.Register)) {
	offset := build.GP64()
	build.XORQ(offset, offset)
	top := newLabel()
	body(offset)
	build.ADDQ(operand.U32(vectors*vectorBytes), offset)
	build.CMPQ(offset, size)
	build.JB(top)
}

func at(base, offset reg.Register, vector int) operand.Mem {
	return operand.Mem{Base: base, Index: offset, Scale: 1, Disp: vector * vectorBytes}
}
