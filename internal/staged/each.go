package staged

import "context"

// Each returns a stage with one part for each item.
func Each[In, Out any](name string, items []In, run func(context.Context, In) (Out, error)) Stage {
	parts := Parts{Count: len(items), Run: func(ctx context.Context, part Part) (any, error) { return run(ctx, items[part.Index]) }}
	return Stage{Name: name, Plan: func(context.Context, Outputs) (Parts, error) { return parts, nil }}
}

// Refused returns work that fails at once, for a request that cannot be planned.
func Refused(err error) []Stage {
	return []Stage{{Name: "plan", Plan: func(context.Context, Outputs) (Parts, error) { return Parts{}, err }}}
}
