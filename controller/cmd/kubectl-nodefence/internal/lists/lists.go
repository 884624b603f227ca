// Package lists has what package slices lacks.
package lists

import "slices"

// Only returns the items of which something is true.
func Only[T any](items []T, is func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !is(item) })
}

// First returns the first of them, or nil.
func First[T any](items []*T, is func(*T) bool) *T {
	if i := slices.IndexFunc(items, is); i >= 0 {
		return items[i]
	}
	return nil
}

// Last returns the last of them, or nil.
func Last[T any](items []*T, is func(*T) bool) *T {
	for _, item := range slices.Backward(items) {
		if is(item) {
			return item
		}
	}
	return nil
}

// Map returns what each item gives. It is never nil.
func Map[T, U any](items []T, give func(T) U) []U {
	given := make([]U, len(items))
	for i, item := range items {
		given[i] = give(item)
	}
	return given
}
