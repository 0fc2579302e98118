package few_test

import (
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/eventvol/eventvol/internal/nn"
	"github.com/eventvol/eventvol/internal/nn/few"
)

func TestAgreesWithABatchedPass(t *testing.T) {
	const inputs, outputs = 10, 7
	net, rng := nn.Net{Sizes: []int{inputs, 32, 32, outputs}, Activation: nn.GELU}, rand.New(rand.NewPCG(1, 2))
	for examples := 1; examples <= 5; examples++ {
		draw := func(features int) (nn.Batch, []float32) {
			batch, flat := nn.NewBatch(features, examples), make([]float32, features*examples)
			for i := range flat {
				flat[i] = float32(rng.NormFloat64())
				batch.Row(i % features)[i/features] = flat[i]
			}
			return batch, flat
		}
		weights := net.Init(rng)
		for i := range weights {
			weights[i] += rng.Float32() / 10
		}
		in, flatIn := draw(inputs)
		byOutput, flatByOutput := draw(outputs)
		out, flatOut := draw(outputs)
		want, got := make([]float32, net.Len()), net.Init(rng)

		batched, pass := net.NewPass(examples), few.NewPass(net, examples)
		batched.Forward(out, in, weights)
		batched.Backward(want, nn.Batch{}, byOutput, weights)
		pass.Forward(flatOut, flatIn, weights)
		pass.Backward(got, flatByOutput, weights)
		for i, value := range flatOut {
			got, want = append(got, value), append(want, out.Row(i % outputs)[i/outputs])
		}
		if diff := cmp.Diff(want, got, cmpopts.EquateApprox(1e-5, 1e-5)); diff != "" {
			t.Errorf("%d examples: %s", examples, diff)
		}
	}
}
