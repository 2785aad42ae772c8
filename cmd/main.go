// Package cmd is the whole solocron command line, for programs that add jobs
// written in Go to it:
//
//	func main() { cmd.Main(cmd.WithFunc("report", report)) }
//
// A config file then names that job with "func: report".
package cmd

import (
	"context"
	"os"

	"github.com/redis/go-redis/v9"

	"github.com/solocron/solocron/jobs"
)

// An Option changes what Main offers.
type Option func(*app)

// WithFunc makes f available to config files as "func: name".
func WithFunc(name string, f jobs.Func) Option {
	return func(a *app) { a.funcs[name] = f }
}

// Main runs the command that os.Args names, and exits: with 0 on success, 1 on
// failure, and 2 on wrong usage or config.
func Main(options ...Option) {
	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr, funcs: map[string]jobs.Func{}}
	for _, option := range options {
		option(a)
	}
	redis.SetLogger(redisClientLog{})
	os.Exit(exitCode(a.execute(context.Background(), os.Args[1:])))
}
