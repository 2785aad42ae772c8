package solocrontest_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/lock"
	"github.com/solocron/solocron/scheduler"
	"github.com/solocron/solocron/solocrontest"
)

// These examples are tests, since an Example function has no testing.T.

func TestExampleDailyJob(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // It is midnight UTC on Saturday, 2000-01-01.
		billed := make(chan string, 10)
		solocrontest.Run(t, scheduler.Job{
			Name:     "bill",
			Schedule: []string{"0 9 * * MON-FRI"},
			Timezone: "Europe/Berlin",
			Task: jobs.Func(func(_ context.Context, run jobs.Run) error {
				billed <- run.Scheduled.Format("Mon 15:04")
				return nil
			}),
		})

		time.Sleep(4 * 24 * time.Hour)

		close(billed)
		var got []string
		for day := range billed {
			got = append(got, day)
		}
		if want := []string{"Mon 09:00", "Tue 09:00"}; !slices.Equal(got, want) {
			t.Errorf("billed on %q, want %q", got, want)
		}
	})
}

func TestExampleTrigger(t *testing.T) {
	s := solocrontest.Run(t, scheduler.Job{
		Name: "export",
		Task: jobs.Func(func(context.Context, jobs.Run) error { return errors.New("no disk") }),
	})
	id, err := s.Trigger(t.Context(), "export", time.Time{})
	if err != nil {
		t.Fatal(err)
	}
	if run, err := s.Wait(t.Context(), id); err != nil || run.Error != "no disk" {
		t.Errorf("got %+v, %v", run, err)
	}
}

func TestExampleLock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		locks := lock.New(solocrontest.Redis(t))
		defer locks.Close()

		err := locks.Do(t.Context(), "stock", func(context.Context, *lock.Lease) error {
			time.Sleep(time.Minute) // The lease is renewed meanwhile.
			_, err := locks.TryAcquire(t.Context(), "stock")
			return err
		})
		if !errors.Is(err, lock.ErrHeld) {
			t.Errorf("got %v, want ErrHeld", err)
		}
	})
}
