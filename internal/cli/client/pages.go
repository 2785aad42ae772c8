package client

import (
	"cmp"
	"context"
	"iter"
	"math"
	"net/url"
	"strconv"
)

// pageSize is the most that a replica lists at once.
const pageSize = 1000

// A page is one answer to a request for a list.
type page interface {
	// extent returns how many things it has, and the next page's cursor, which is empty after the last.
	extent() (count int, next string)
}

// pages yields a list a page at a time, up to limit things, or all if that is zero. It
// leaves out of the query the fields that are empty. An error comes last.
func pages[P page](ctx context.Context, c *Client, path string, limit int, fields map[string]string) iter.Seq2[P, error] {
	return func(yield func(P, error) bool) {
		query := url.Values{}
		for name, value := range fields {
			if value != "" {
				query.Set(name, value)
			}
		}
		for left := cmp.Or(limit, math.MaxInt); left > 0; {
			query.Set("limit", strconv.Itoa(min(left, pageSize)))
			page, err := get[P](ctx, c, path+"?"+query.Encode())
			count, next := page.extent()
			if !yield(page, err) || err != nil || next == "" {
				return
			}
			query.Set("cursor", next)
			left -= count
		}
	}
}
