package web

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/solocron/solocron/scheduler/internal/clock"
)

const plainText = "text/plain; charset=utf-8"

func (h *handler) output(ctx context.Context, w http.ResponseWriter, r *http.Request) error {
	text := r.URL.Query().Get("follow")
	follow, err := strconv.ParseBool(cmp.Or(text, "false"))
	if err != nil {
		return invalid("follow: must be true or false, not %.60q", text)
	}
	if follow && r.Method != http.MethodHead {
		return h.follow(ctx, w, r)
	}
	// The job's output_limit bounds the buffer.
	var output bytes.Buffer
	if err := h.scheduler.Output(ctx, r.PathValue("id"), &output); err != nil {
		return err
	}
	writeHeader(w, http.StatusOK, plainText)
	_, _ = output.WriteTo(w)
	return nil
}

func (h *handler) follow(ctx context.Context, w http.ResponseWriter, r *http.Request) error {
	id := r.PathValue("id")
	if _, err := h.scheduler.Record(ctx, id); err != nil {
		return err
	}
	select {
	case h.followers <- struct{}{}:
		defer func() { <-h.followers }()
	default:
		w.Header().Set("Retry-After", "5")
		return refuse(http.StatusTooManyRequests, "this replica already has %d followers of output; ask another, or without follow", maxFollowers)
	}
	// Without this header, nginx holds the stream back.
	w.Header().Set("X-Accel-Buffering", "no")
	writeHeader(w, http.StatusOK, plainText)
	following, stop := context.WithCancelCause(r.Context())
	out := stream{w, func() error {
		_, err := h.gate.admit(r, readJob)
		return err
	}}
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer stop(nil)
	watcher.Go(func() { stop(out.watch(following)) })
	_, _ = out.Write(nil) // a silent run's follower gets the header at once

	err := h.scheduler.Follow(following, id, out)
	if err != nil && r.Context().Err() == nil {
		// A clean end would tell the client that the run is over.
		panic(http.ErrAbortHandler)
	}
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTimeout))
	return nil
}

// A stream sends each write at once. Only a write has a deadline, so a run may
// be silent for hours, but a client that stops reading is dropped.
type stream struct {
	w http.ResponseWriter
	// admit returns an error once the client has lost its right to the stream.
	admit func() error
}

// watch returns when the client has lost its right, even if the run is silent.
func (s stream) watch(ctx context.Context) error {
	for clock.Sleep(ctx, time.Second) == nil {
		if err := s.admit(); err != nil {
			return err
		}
	}
	return nil
}

func (s stream) Write(p []byte) (int, error) {
	if err := s.admit(); err != nil {
		return 0, err
	}
	control := http.NewResponseController(s.w)
	_ = control.SetWriteDeadline(time.Now().Add(writeTimeout))
	n, err := s.w.Write(p)
	_ = control.Flush() // a failure shows in the next write, and ends the request's context
	_ = control.SetWriteDeadline(time.Time{})
	return n, err
}
