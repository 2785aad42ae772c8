// Flashsale is a shop that runs on several servers and never oversells.
package main

import (
	"context"
	"flag"
	"log"
	"net/http"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/solocron/solocron/lock"
)

const (
	product      = "123456"
	initialStock = 10_000
)

func main() {
	listen := flag.String("listen", "127.0.0.1:8080", "the `address` to serve on")
	url := flag.String("redis", "redis://127.0.0.1:6379", "the `URL` of Redis")
	wait := flag.Duration("wait", 5*time.Second, "how long an order waits for the lock; 0 tries once")
	ttl := flag.Duration("ttl", 3*time.Second, "how long a dead server keeps the lock")
	unsafe := flag.Bool("unsafe", false, "take no lock, to see the count go wrong")
	flag.Parse()

	options, err := redis.ParseURL(*url)
	if err != nil {
		log.Fatal("-redis must be a URL such as redis://127.0.0.1:6379") // err may quote a password
	}
	rdb := redis.NewClient(options)
	s := &shop{
		stock: stock{rdb}, locks: lock.New(rdb, lock.WithTTL(*ttl), lock.WithHolder("shop at "+*listen)),
		wait: *wait, unsafe: *unsafe, work: func() { time.Sleep(10 * time.Millisecond) },
	}
	if err := s.stock.create(context.Background(), product, initialStock); err != nil {
		log.Fatal("Redis: ", err)
	}
	log.Printf("order at http://%s/order/%s", *listen, product)
	server := http.Server{Addr: *listen, Handler: s.routes(), ReadHeaderTimeout: 10 * time.Second}
	log.Fatal(server.ListenAndServe())
}
