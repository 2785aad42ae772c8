package lock_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/solocron/solocron/internal/embedded"
	"github.com/solocron/solocron/lock"
)

// exampleRedis stands for redis.NewClient, so that the examples need no server.
func exampleRedis() (rdb *redis.Client, stop func()) {
	store, err := embedded.Start()
	if err != nil {
		log.Fatal(err)
	}
	return store.Client(), store.Close
}

func ExampleClient_Do() {
	rdb, stop := exampleRedis()
	defer stop()
	locks := lock.New(rdb)
	defer locks.Close()

	err := locks.Do(context.Background(), "stock:42", func(ctx context.Context, lease *lock.Lease) error {
		fmt.Println("alone with", lease.Name())
		return rdb.Decr(ctx, "stock:42").Err() // ctx ends if the lock is lost
	})
	fmt.Println(err)
	// Output:
	// alone with stock:42
	// <nil>
}

func ExampleClient_TryAcquire() {
	rdb, stop := exampleRedis()
	defer stop()
	locks := lock.New(rdb)
	defer locks.Close() // releases what is still held

	for _, user := range []string{"user-7", "user-8"} {
		_, err := locks.TryAcquire(context.Background(), "page:1", lock.WithHolder(user))
		if held, ok := errors.AsType[*lock.HeldError](err); ok {
			fmt.Println(user, "must wait for", held.Holder.Name)
		} else if err == nil {
			fmt.Println(user, "may edit")
		}
	}
	// Output:
	// user-7 may edit
	// user-8 must wait for user-7
}

func ExampleLease_Fence() {
	rdb, stop := exampleRedis()
	defer stop()
	locks := lock.New(rdb)
	defer locks.Close()

	// A store keeps the newest fence that it has seen, in a read or in a write.
	var newest int64
	allowed := func(fence int64) bool {
		newest = max(newest, fence)
		return fence == newest
	}

	var late int64
	_ = locks.Do(context.Background(), "ledger", func(_ context.Context, lease *lock.Lease) error {
		late = lease.Fence()
		fmt.Println("the first holder reads:", allowed(late))
		return nil
	})
	_ = locks.Do(context.Background(), "ledger", func(_ context.Context, lease *lock.Lease) error {
		fmt.Println("the second holder reads:", allowed(lease.Fence()))
		fmt.Println("the first holder writes, late:", allowed(late))
		fmt.Println("the second holder writes:", allowed(lease.Fence()))
		return nil
	})
	// Output:
	// the first holder reads: true
	// the second holder reads: true
	// the first holder writes, late: false
	// the second holder writes: true
}

func ExampleWithLimit() {
	rdb, stop := exampleRedis()
	defer stop()
	locks := lock.New(rdb)
	defer locks.Close()

	for range 3 {
		lease, err := locks.TryAcquire(context.Background(), "exports", lock.WithLimit(2))
		if errors.Is(err, lock.ErrHeld) {
			fmt.Println("every place is taken")
		} else if err == nil {
			fmt.Println("exporting in place", lease.Place())
		}
	}
	// Output:
	// exporting in place 1
	// exporting in place 2
	// every place is taken
}

func ExampleWithMinHold() {
	rdb, stop := exampleRedis()
	defer stop()
	locks := lock.New(rdb)
	defer locks.Close()

	for range 2 {
		lease, err := locks.TryAcquire(context.Background(), "reminder:42", lock.WithMinHold(time.Hour))
		if errors.Is(err, lock.ErrHeld) {
			fmt.Println("one was sent within the hour")
		} else if err == nil {
			fmt.Println("sending a reminder")
			_ = lease.Release(context.Background()) // returns at once
		}
	}
	// Output:
	// sending a reminder
	// one was sent within the hour
}

func ExampleWithMaxWait() {
	rdb, stop := exampleRedis()
	defer stop()
	locks := lock.New(rdb)
	defer locks.Close()
	if _, err := locks.Acquire(context.Background(), "report", lock.WithHolder("web-1")); err != nil {
		fmt.Println(err)
	}

	err := locks.Do(context.Background(), "report", func(context.Context, *lock.Lease) error {
		fmt.Println("this could take as long as it needs")
		return nil
	}, lock.WithMaxWait(50*time.Millisecond))
	fmt.Println(err)
	// Output:
	// lock "report" is held by web-1: context deadline exceeded
}

func ExampleClient_Lead() {
	rdb, stop := exampleRedis()
	defer stop()
	locks := lock.New(rdb)
	defer locks.Close()

	ctx, shutDown := context.WithCancel(context.Background())
	defer shutDown()
	terms := 0
	err := locks.Lead(ctx, "consumer", func(ctx context.Context, _ *lock.Lease) error {
		terms++
		fmt.Println("leading, term", terms)
		if terms == 1 {
			_, _ = locks.Revoke(ctx, "consumer") // stands for any loss
		} else {
			shutDown()
		}
		<-ctx.Done() // a leader works until its context ends
		return ctx.Err()
	})
	fmt.Println(err)
	// Output:
	// leading, term 1
	// leading, term 2
	// context canceled
}

func ExampleClient_DoAll() {
	rdb, stop := exampleRedis()
	defer stop()
	locks := lock.New(rdb)
	defer locks.Close()

	// A transfer in the other direction could run at the same time.
	err := locks.DoAll(context.Background(), []string{"account:9", "account:4"}, func(_ context.Context, leases []*lock.Lease) error {
		fmt.Println("from", leases[0].Name(), "to", leases[1].Name())
		return nil
	})
	fmt.Println(err)
	// Output:
	// from account:9 to account:4
	// <nil>
}
