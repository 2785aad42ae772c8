package alerting

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/solocron/solocron/internal/delivery"
	"github.com/solocron/solocron/internal/duration"
	"github.com/solocron/solocron/internal/output"
	"github.com/solocron/solocron/scheduler/internal/jobset"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/store"
)

const (
	// An attempt may take deliveryTimeout, unless its notifier has a limit of its own.
	deliveryTimeout = 10 * time.Second
	// If its replica dies, another tries again after deliveryHold.
	deliveryHold = 15 * time.Second

	// outputTail is how many bytes of its run's output an alert carries.
	outputTail = 2000
)

var errOverdue = errors.New("it has not returned, though its time is up")

// attempt sends an entry, and renews the hold on it for as long as the notifier's
// time lasts. It returns the entry as it then stands.
func (d *deliverer) attempt(ctx context.Context, notifier jobset.Notifier, e store.OutboxEntry) (store.OutboxEntry, error) {
	alert, tail, timeout := e.Alert, d.outputOf(ctx, e.Record), cmp.Or(notifier.Timeout, deliveryTimeout)
	sending, cancel := context.WithTimeout(delivery.WithReached(ctx, e.Reached), timeout)
	defer cancel()
	result := call(sending, notifier, alert, tail)

	overdue := time.Now().Add(timeout + time.Second)
	for {
		select {
		case err := <-result:
			if errors.Is(err, context.DeadlineExceeded) && sending.Err() != nil {
				err = fmt.Errorf("no answer within %s: %w", duration.Format(timeout), err)
			}
			return e, err
		case <-time.After(deliveryHold / 3):
		}
		switch {
		case time.Now().Before(overdue):
			if held, err := d.hold(ctx, e, deliveryHold); err == nil {
				e = held
			}
		case e.Notifier != "":
			// The notifier ignores its context. The hold lapses, so another replica can try.
			d.noteRefusal(ctx, &alert, errOverdue)
		}
	}
}

// call runs a notifier on a goroutine of its own, since it may panic or never return.
func call(ctx context.Context, notifier jobset.Notifier, alert model.Alert, output string) <-chan error {
	result := make(chan error, 1)
	go func() {
		err := errors.New("the notifier ended its goroutine")
		defer func() {
			if p := recover(); p != nil {
				err = fmt.Errorf("panic: %v", p)
			}
			result <- err
		}()
		err = notifier.Send(ctx, alert, output)
	}()
	return result
}

// outputOf returns the end of a run's output. An alert without it is better than
// none, so an error gives an empty text.
func (d *deliverer) outputOf(ctx context.Context, run *model.Record) string {
	if run == nil {
		return ""
	}
	kept, _ := store.Get(ctx, store.ReadTimeout, func(ctx context.Context) (output.Snapshot, error) { return d.Store.Output(ctx, run.ID) })
	return kept.Tail(outputTail)
}
