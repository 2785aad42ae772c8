// Digest is a small service that sends each customer a digest at their own time of day.
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/solocron/solocron/scheduler"
)

func main() {
	listen := flag.String("listen", "127.0.0.1:8080", "the `address` to serve on")
	redisURL := flag.String("redis", "redis://127.0.0.1:6379", "Redis's `URL`")
	flag.Parse()
	if err := run(*listen, *redisURL); err != nil {
		log.Fatal(err)
	}
}

func run(listen, redisURL string) error {
	options, err := redis.ParseURL(redisURL)
	if err != nil {
		return errors.New("-redis must be a URL such as redis://127.0.0.1:6379") // The error would quote a password.
	}
	rdb := redis.NewClient(options)
	defer rdb.Close()

	cron, err := scheduler.New(rdb, scheduler.Config{Namespace: "digest", MaxRunning: 256})
	if err != nil {
		return err
	}
	if err := cron.Add(digestJob(printDigest)); err != nil {
		return err
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	server := &http.Server{Addr: listen, Handler: routes(cron), ReadTimeout: 10 * time.Second}
	served := make(chan error, 1)
	go func() {
		served <- server.ListenAndServe()
		stop()
	}()
	err = errors.Join(cron.Run(ctx), server.Close())
	if serveErr := <-served; !errors.Is(serveErr, http.ErrServerClosed) {
		return serveErr
	}
	return err
}

// printDigest stands in for a mail service.
func printDigest(_ context.Context, d digest) error {
	log.Printf("digest of %s for customer %s, to %s", d.day, d.customer, d.email)
	return nil
}
