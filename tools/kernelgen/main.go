// Kernelgen writes the AVX2 assembly of internal/kernel, and the coefficients that
// the assembly shares with its plain Go twin. Run it with `go generate ./internal/kernel`.
package main

import (
	"flag"
	"log"
	"os"

	asm "github.com/mmcloughlin/avo/build"
)

func main() {
	coefficients := flag.String("coefficients", "", "the Go file to write the Mills ratio's coefficients to")
	flag.Parse()

	mills := fitMills()
	if err := os.WriteFile(*coefficients, mills.source(), 0o644); err != nil {
		log.Fatal(err)
	}

	asm.ConstraintExpr("amd64,!purego")
	expKernel()
	logKernel()
	sinCosKernel()
	axpyKernel()
	mulKernel()
	productsKernel("dotAVX2", 1, 1, 4)
	productsKernel("rowAVX2", 1, 4, 2)
	productsKernel("tileAVX2", 3, 4, 1)
	millsKernel(mills)
	blackKernels(mills)
	asm.Generate()
}
