package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"
)

// This file reads all of a namespace, whatever its keys are, in calls that are each short.

// A Chunk is a key, or a part of one.
type Chunk struct {
	// Key is without the namespace's prefix, and Type is as Redis names it.
	Key, Type string
	// Items has a string's value, the members of a set or a list, a hash's fields
	// with their values, or a sorted set's members with their scores.
	Items []string
	// Continues says that the chunk is not the first of its key.
	Continues bool
}

const (
	// maxChunkItems bounds a chunk's items. It is even, so that no pair is split.
	maxChunkItems = 500
	// chunkSize is the bytes at which a chunk, a page or a batch is full.
	chunkSize = 256 << 10

	// firstPage is small because one item can be a run's whole output.
	firstPage = 8
	// keysAtOnce is how many keys have their first pages read in one round trip.
	keysAtOnce = 64
)

// bound reports whether a key belongs to the processes that use the namespace now,
// rather than to its data. A dump leaves it out, and a restore leaves it alone.
func bound(key string) bool {
	return strings.HasPrefix(key, "lock:") || slices.Contains([]string{"meta", "members", "renewed", "held", "queue", "waiters", "pools"}, key)
}

// derived reports whether a restore makes a key anew from the states. Read at another
// moment than they were, it could lack a job or an instance, which would then never run.
func derived(key string) bool {
	return key == "stored" || key == "pool_lines" || strings.HasPrefix(key, "due:") || strings.HasPrefix(key, "schedules:")
}

var globEscaper = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`)

// eachKeys calls f with the namespace's keys that are not bound, a few at a time. One may come twice.
func (s *Store) eachKeys(ctx context.Context, f func(keys []string) error) error {
	node, prefix := redis.Cmdable(s.Client), s.Key("")
	if cluster, ok := s.Client.(*redis.ClusterClient); ok {
		master, err := cluster.MasterForKey(ctx, s.meta)
		if err != nil {
			return err
		}
		node = master
	}
	for cursor := uint64(0); ; {
		keys, next, err := node.Scan(ctx, cursor, globEscaper.Replace(prefix)+"*", 4*keysAtOnce).Result()
		if err != nil {
			return err
		}
		for i, key := range keys {
			keys[i] = strings.TrimPrefix(key, prefix)
		}
		for batch := range slices.Chunk(slices.DeleteFunc(keys, bound), keysAtOnce) {
			if err := f(batch); err != nil {
				return err
			}
		}
		if cursor = next; cursor == 0 {
			return nil
		}
	}
}

// Export hands emit the namespace's data, which is every key with no TTL that is neither bound
// nor derived. Whatever does not change meanwhile is all there.
func (s *Store) Export(ctx context.Context, emit func(Chunk) error) error {
	return s.eachKeys(ctx, func(keys []string) error {
		readers, err := s.keyReaders(ctx, slices.DeleteFunc(keys, derived))
		if err != nil {
			return err
		}
		if err := s.readPages(ctx, readers...); err != nil {
			return err
		}
		for _, r := range readers {
			for err = r.emit(emit); err == nil && !r.done; {
				if err = s.readPages(ctx, r); err == nil {
					err = r.emit(emit)
				}
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *Store) keyReaders(ctx context.Context, keys []string) (readers []*keyReader, err error) {
	pipe := s.Client.Pipeline()
	types, ttls := make([]*redis.StatusCmd, len(keys)), make([]*redis.DurationCmd, len(keys))
	for i, key := range keys {
		types[i], ttls[i] = pipe.Type(ctx, s.Key(key)), pipe.PTTL(ctx, s.Key(key))
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return nil, err
	}
	const noTTL = -1
	for i, key := range keys {
		if kind := types[i].Val(); ttls[i].Val() == noTTL && kind != "none" {
			if _, known := addCommands[kind]; !known {
				return nil, fmt.Errorf("the key %s is a %s, which a dump cannot hold", s.Key(key), kind)
			}
			readers = append(readers, &keyReader{Chunk: Chunk{Key: key, Type: kind}, count: firstPage})
		}
	}
	return readers, nil
}

func (s *Store) readPages(ctx context.Context, readers ...*keyReader) error {
	pipe, takes := s.Client.Pipeline(), make([]func(), len(readers))
	for i, r := range readers {
		takes[i] = r.ask(ctx, pipe, s.Key(r.Key))
	}
	commands, err := pipe.Exec(ctx)
	if err != nil && !errors.Is(err, redis.Nil) {
		return err
	}
	for i, command := range commands {
		if err := command.Err(); err != nil && !errors.Is(err, redis.Nil) { // Nil is a key that has gone.
			return err
		}
		takes[i]()
	}
	return nil
}

// A keyReader reads one key, a page at a time. Its chunk has the latest page.
type keyReader struct {
	Chunk
	cursor uint64
	count  int64
	done   bool
	// last is the last element that was read of a list.
	last string
}

// ask queues the command for the next page, and returns what takes in its reply.
func (r *keyReader) ask(ctx context.Context, pipe redis.Pipeliner, key string) (take func()) {
	switch r.Type {
	case "string":
		reply := pipe.Get(ctx, key)
		return func() {
			if r.done = true; reply.Err() == nil {
				r.Items = []string{reply.Val()}
			}
		}
	case "list":
		// Pushes move a list's elements back. So a page starts where the last one ended,
		// and goes on from wherever that page's last element is now.
		start := max(int64(r.cursor)-1, 0)
		reply := pipe.LRange(ctx, key, start, start+r.count-1)
		return func() {
			page := reply.Val()
			if r.Items, r.done = page, int64(len(page)) < r.count; r.cursor > 0 {
				r.Items = page[slices.Index(page, r.last)+1:]
			}
			if !r.done {
				r.cursor, r.last = uint64(start+r.count), page[len(page)-1]
			}
		}
	}
	scan := pipe.HScan
	switch r.Type {
	case "set":
		scan = pipe.SScan
	case "zset":
		scan = pipe.ZScan
	}
	reply := scan(ctx, key, r.cursor, "", r.count)
	return func() {
		r.Items, r.cursor = reply.Val()
		r.done = r.cursor == 0
	}
}

// emit hands over the latest page in chunks, and fits the next page's size to its items'.
func (r *keyReader) emit(emit func(Chunk) error) error {
	total := 0
	for rest := r.Items; len(rest) > 0; {
		n, size := 0, 0
		for ; n < min(len(rest), maxChunkItems) && (size < chunkSize || n%2 == 1); n++ {
			size += len(rest[n])
		}
		if err := emit(Chunk{r.Key, r.Type, rest[:n], r.Continues}); err != nil {
			return err
		}
		rest, total, r.Continues = rest[n:], total+size, true
	}
	if r.Items = nil; total < chunkSize/2 {
		r.count = min(2*r.count, maxChunkItems/2)
	} else if total > chunkSize {
		r.count = max(r.count/2, firstPage)
	}
	return nil
}
