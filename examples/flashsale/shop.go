package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/http"
	"time"

	"github.com/solocron/solocron/lock"
)

var errSoldOut = errors.New("sold out")

type shop struct {
	stock  stock
	locks  *lock.Client
	wait   time.Duration
	unsafe bool
	work   func() // stands for payment, and all else between the read and the write
}

func (s *shop) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /order/{id}", s.order)
	mux.HandleFunc("POST /order/{id}", s.order)
	mux.HandleFunc("GET /query/{id}", s.query)
	return mux
}

func (s *shop) order(w http.ResponseWriter, r *http.Request) {
	if err := s.sellUnderLock(r.Context(), r.PathValue("id")); err != nil {
		fail(w, err)
		return
	}
	// ab counts an answer whose length differs from the first as a failure.
	fmt.Fprintln(w, "ordered")
}

func (s *shop) sellUnderLock(ctx context.Context, id string) error {
	if s.unsafe {
		return s.sell(ctx, id, noFence)
	}
	lease, err := s.acquire(ctx, "stock:"+id)
	if err != nil {
		return err
	}
	// The write decides whether the order stands, so the release's error can't.
	defer lease.Release(ctx) //nolint:errcheck
	return s.sell(lease.Context(), id, lease.Fence())
}

func (s *shop) acquire(ctx context.Context, name string) (*lock.Lease, error) {
	if s.wait == 0 {
		return s.locks.TryAcquire(ctx, name)
	}
	ctx, cancel := context.WithTimeout(ctx, s.wait)
	defer cancel()
	return s.locks.Acquire(ctx, name)
}

// sell reads, works and writes back, which is right only for one seller at a time.
func (s *shop) sell(ctx context.Context, id string, fence int64) error {
	left, err := s.stock.read(ctx, id, fence)
	if err != nil {
		return err
	}
	if left == 0 {
		return errSoldOut
	}
	s.work()
	return s.stock.write(ctx, id, fence, left-1)
}

func (s *shop) query(w http.ResponseWriter, r *http.Request) {
	count, err := s.stock.count(r.Context(), r.PathValue("id"))
	if err != nil {
		fail(w, err)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(count)
}

func fail(w http.ResponseWriter, err error) {
	switch {
	case errors.Is(err, errNoProduct), errors.Is(err, lock.ErrInvalid):
		http.Error(w, errNoProduct.Error(), http.StatusNotFound)
	case errors.Is(err, errSoldOut):
		http.Error(w, err.Error(), http.StatusConflict)
	default:
		log.Print(err)
		http.Error(w, "try again later", http.StatusServiceUnavailable)
	}
}
