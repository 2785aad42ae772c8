// Package paging turns the pages of a sorted list of names, in either direction.
package paging

import (
	"slices"
	"strings"
)

// back starts a cursor that leads to the page before. No name can start with it.
const back = "<"

// A Cursor is a place in a list. The zero value is its start.
type Cursor struct {
	// Name is the one next to the page, and need no longer be in the list.
	Name string
	// Back says that the page ends before Name. Otherwise it starts after it.
	Back bool
}

// Parse reads a cursor that a Page gave, or the empty one.
func Parse(text string) Cursor {
	name, isBack := strings.CutPrefix(text, back)
	return Cursor{name, isBack}
}

// A Page is some names in order, and the cursors of its neighbours. A cursor is empty if there is no such page.
type Page struct {
	Names          []string
	Previous, Next string
}

// Of returns the page at a cursor of the names that match, in a list that compare has sorted.
func Of(sorted []string, compare func(a, b string) int, match func(string) bool, at Cursor, limit int) Page {
	i, listed := slices.BinarySearchFunc(sorted, at.Name, compare)
	step := 1
	if at.Back {
		i, step = i-1, -1
	} else if listed {
		i++
	}
	var met []string
	for ; i >= 0 && i < len(sorted) && len(met) <= limit; i += step {
		if match(sorted[i]) {
			met = append(met, sorted[i])
		}
	}
	return From(at, met, limit)
}

// From makes a page of the first limit+1 names that are met on the way from a cursor. It takes the slice over.
func From(at Cursor, met []string, limit int) Page {
	page, more := Page{Names: met[:min(len(met), limit)]}, len(met) > limit
	if at.Back {
		slices.Reverse(page.Names)
	}
	first, last := at.Name, at.Name
	if n := len(page.Names); n > 0 {
		first, last = page.Names[0], page.Names[n-1]
	}
	if at.Back && more || !at.Back && at.Name != "" {
		page.Previous = back + first
	}
	if at.Back || more {
		page.Next = last
	}
	return page
}
