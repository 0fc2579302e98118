package staged_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/eventvol/eventvol/internal/staged"
)

func squares(failure error) []staged.Stage {
	return []staged.Stage{
		{Name: "squares", Plan: func(context.Context, staged.Outputs) (staged.Parts, error) {
			return staged.Parts{Count: 4, Run: func(_ context.Context, part staged.Part) (any, error) {
				return part.Index * part.Index, failure
			}}, nil
		}},
		staged.Single("gather", func(_ context.Context, earlier staged.Outputs, _ staged.Part) (any, error) {
			return staged.Decode[int](earlier, "squares")
		}),
	}
}

func TestOutputsReachTheNextStageInOrder(t *testing.T) {
	got, err := staged.Run[[]int](t.Context(), squares(nil))
	if want := []int{0, 1, 4, 9}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestAFailedPartFailsTheRun(t *testing.T) {
	failure := errors.New("no square")
	if _, err := staged.Run[[]int](t.Context(), squares(failure)); !errors.Is(err, failure) {
		t.Errorf("got %v, want %v", err, failure)
	}
}
