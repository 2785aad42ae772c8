package sim

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
)

// A condition is how a link treats calls.
type condition string

const (
	healthy condition = "healthy"
	cut     condition = "cut"     // calls fail at once
	dark    condition = "dark"    // requests and replies vanish
	deaf    condition = "deaf"    // requests arrive, and replies vanish
	frozen  condition = "frozen"  // requests and replies wait for the thaw
	echoing condition = "echoing" // each request is run twice, and the second is answered
	choked  condition = "choked"  // heartbeats fail, and all else passes
	slow    condition = "slow"    // each message takes 150 ms
	flaky   condition = "flaky"   // any of these, or a delay, call by call
)

const (
	readTimeout = 3 * time.Second
	maxDelay    = 3 * time.Second
	forever     = time.Hour
)

// A link is the network between one replica and Redis. As a go-redis hook it
// takes the place of the connections, but for the one that subscribes.
type link struct {
	server *server
	dice   *dice

	mu         sync.Mutex
	condition  condition
	until      time.Time
	trap       string // the next call that contains this, and takes effect, loses its reply
	subscriber net.Conn
}

func (l *link) client() *redis.Client {
	rdb := redis.NewClient(&redis.Options{
		Protocol: 2, DisableIdentity: true,
		// Left to choose the type, go-redis would look its address up.
		MaintNotificationsConfig: &maintnotifications.Config{Mode: maintnotifications.ModeDisabled, EndpointType: maintnotifications.EndpointTypeNone},
	})
	rdb.AddHook(l)
	return rdb
}

func (l *link) set(c condition, d time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.condition, l.until = c, time.Now().Add(d)
}

// fate returns what becomes of a message that is sent now, and how long it takes.
func (l *link) fate() (condition, time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	latency, left := l.dice.between(50*time.Microsecond, 3*time.Millisecond), time.Until(l.until)
	switch {
	case left <= 0:
		return healthy, latency
	case l.condition == frozen:
		return healthy, left + latency
	case l.condition == slow:
		return healthy, 150 * ms
	case l.condition != flaky:
		return l.condition, latency
	case l.dice.chance(0.3):
		return healthy, l.dice.mostlyShort(maxDelay)
	}
	return pick(l.dice, healthy, healthy, healthy, healthy, echoing, echoing, cut, dark), latency
}

// exchange sends commands and waits for their replies. A request stays on its
// way when its caller gives up.
func (l *link) exchange(ctx context.Context, commands [][]string) ([]reply, error) {
	answer := make(chan []reply, 1) // nil if the connection broke
	switch fate, delay := l.fate(); {
	case fate == cut, fate == choked && mentions(commands, `"config_hash"`):
		time.AfterFunc(delay, func() { answer <- nil })
	case fate != dark:
		time.AfterFunc(delay, func() { l.deliver(commands, fate == echoing, answer) })
	}
	select {
	case replies := <-answer:
		if replies == nil {
			return nil, syscall.ECONNRESET
		}
		return replies, nil
	case <-time.After(readTimeout):
		return nil, os.ErrDeadlineExceeded
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (l *link) deliver(commands [][]string, twice bool, answer chan<- []reply) {
	replies := l.server.serve(commands)
	if twice {
		time.Sleep(l.dice.mostlyShort(100 * time.Millisecond))
		replies = l.server.serve(commands)
	}
	if !slices.ContainsFunc(replies, isError) && l.trapped(commands) {
		return
	}
	switch fate, delay := l.fate(); fate {
	case cut:
		answer <- nil
	case dark, deaf:
	default:
		time.Sleep(delay)
		answer <- replies
	}
}

func (l *link) setTrap(text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.trap = text
}

func (l *link) trapped(commands [][]string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.trap == "" || !mentions(commands, l.trap) {
		return false
	}
	l.trap = ""
	return true
}

func isError(r reply) bool {
	_, is := r.(redisError)
	return is
}

func mentions(commands [][]string, text string) bool {
	return slices.ContainsFunc(slices.Concat(commands...), func(arg string) bool { return strings.Contains(arg, text) })
}

// hint passes on a published message.
func (l *link) hint(channel, message string) {
	fate, delay := l.fate()
	l.mu.Lock()
	defer l.mu.Unlock()
	if conn := l.subscriber; conn != nil && (fate == healthy || fate == echoing) {
		time.AfterFunc(delay, func() {
			fmt.Fprintf(conn, "*3\r\n$7\r\nmessage\r\n$%d\r\n%s\r\n$%d\r\n%s\r\n", len(channel), channel, len(message), message)
		})
	}
}

func (l *link) DialHook(redis.DialHook) redis.DialHook {
	return func(context.Context, string, string) (net.Conn, error) {
		near, far := net.Pipe()
		go func() { _, _ = io.Copy(io.Discard, far) }() // until the client closes its end
		l.mu.Lock()
		defer l.mu.Unlock()
		l.subscriber = far
		return near, nil
	}
}

func (l *link) ProcessHook(redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error { return l.process(ctx, []redis.Cmder{cmd}) }
}

func (l *link) ProcessPipelineHook(redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return l.process
}

func (l *link) process(ctx context.Context, cmds []redis.Cmder) error {
	if len(cmds) == 0 || cmds[0].Name() == "hello" {
		return nil
	}
	replies, err := l.exchange(ctx, each(cmds, func(cmd redis.Cmder) []string { return each(cmd.Args(), argument) }))
	for i, r := range replies {
		if refusal, ok := r.(redisError); ok {
			return refusal
		}
		if _, isString := cmds[i].(*redis.StringCmd); isString && r == nil {
			return redis.Nil
		}
		l.fill(cmds[i], r)
	}
	return err
}

func argument(arg any) string {
	switch arg := arg.(type) {
	case string:
		return arg
	case *string:
		return *arg
	case []byte:
		return string(arg)
	case bool:
		return strconv.FormatInt(bit(arg), 10)
	}
	return fmt.Sprint(arg)
}

// fill gives a command its result.
func (l *link) fill(cmd redis.Cmder, r reply) {
	rows, _ := r.([]reply)
	switch cmd := cmd.(type) {
	case *redis.StatusCmd, *redis.InfoCmd: // nothing depends on them
	case interface{ SetVal(reply) }: // a script's
		cmd.SetVal(r)
	case *redis.MapStringStringCmd:
		fields := map[string]string{}
		for i := 0; i < len(rows); i += 2 {
			fields[argument(rows[i])] = argument(rows[i+1])
		}
		cmd.SetVal(fields)
	case *redis.ScanCmd:
		cmd.SetVal(each(rows, argument), 0)
	case *redis.StringCmd:
		cmd.SetVal(r.(string))
	case *redis.BoolCmd:
		cmd.SetVal(r == bit(true))
	case *redis.IntCmd:
		cmd.SetVal(r.(int64))
	case *redis.SliceCmd:
		cmd.SetVal(rows)
	case *redis.StringSliceCmd:
		cmd.SetVal(each(rows, argument))
	case *redis.ZSliceCmd:
		for i := 0; i < len(rows); i += 2 {
			cmd.SetVal(append(cmd.Val(), redis.Z{Member: rows[i], Score: score(argument(rows[i+1]))}))
		}
	default:
		l.server.fail("the simulated link cannot answer a %T", cmd)
	}
}
