// Package newest passes values from a fast producer to a slow consumer with no backlog.
package newest

import "context"

// Slot holds the newest value that has not been taken. It has one producer, which closes it.
type Slot[T any] chan T

// New returns an empty slot.
func New[T any]() Slot[T] { return make(Slot[T], 1) }

// Put never blocks, and reports whether it displaced a value.
func (s Slot[T]) Put(value T) (displaced bool) {
	select {
	case <-s:
		displaced = true
	default:
	}
	s <- value
	return displaced
}

// Take waits for a value. It reports false once the slot is closed and empty, or ctx ends.
func (s Slot[T]) Take(ctx context.Context) (value T, ok bool) {
	select {
	case value, ok = <-s:
	case <-ctx.Done():
	}
	return value, ok
}
