package store

import (
	"context"
	"embed"
	"fmt"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/scheduler/internal/model"
)

//go:embed *.lua
var sources embed.FS

func source(file string) string {
	text, err := sources.ReadFile(file)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// viewFields lists the fields of the meta hash that make a view. epoch.lua gets
// their names as FIELDS, and replies with their values in this order.
var viewFields = []struct {
	name  string
	place func(*model.View) *int64
}{
	{"written", func(v *model.View) *int64 { return &v.Written }},
	{"epoch", func(v *model.View) *int64 { return &v.Epoch }},
	{"version", func(v *model.View) *int64 { return &v.Version }},
	{"closes", func(v *model.View) *int64 { return (*int64)(&v.RollCallEnd) }},
	{"quiet", func(v *model.View) *int64 { return (*int64)(&v.SilentUntil) }},
	{"heard", func(v *model.View) *int64 { return (*int64)(&v.SilentRenewal) }},
	{"horizon", func(v *model.View) *int64 { return (*int64)(&v.Horizon) }},
	{"loss", func(v *model.View) *int64 { return &v.LossEpoch }},
	{"kept", func(v *model.View) *int64 { return (*int64)(&v.Kept) }},
	{"born", func(v *model.View) *int64 { return (*int64)(&v.Born) }},
	{"step_from", func(v *model.View) *int64 { return (*int64)(&v.ClockStep.From) }},
	{"step_to", func(v *model.View) *int64 { return (*int64)(&v.ClockStep.To) }},
	{"paused", func(v *model.View) *int64 { return &v.PausesVersion }},
}

func viewFieldNames() []string {
	names := make([]string, len(viewFields))
	for i, field := range viewFields {
		names[i] = field.name
	}
	return names
}

// epochScript returns a script that starts with clock.lua and epoch.lua, and so
// notices a step of the clock or a loss.
func epochScript(sources ...string) *redis.Script {
	constants := fmt.Sprintf("local DATA_FORMAT, CLOCK_SLACK, FIELDS = %d, %d, {'%s'}\n",
		model.Format, model.ClockSlack.Milliseconds(), strings.Join(viewFieldNames(), "', '"))
	return lease.NewScript(append([]string{constants, source("clock.lua"), source("epoch.lua")}, sources...)...)
}

// newCall starts a call of an epochScript, with room for more keys and arguments.
func (s *Store) newCall(w model.Watermark, keys, args int) *lease.Call {
	call := s.NewCall(7+keys, 7+args)
	call.Keys = append(call.Keys, s.members, s.states, s.due, s.renewed, s.pauses, s.alerts, s.last)
	call.Args = append(call.Args, w.Epoch, w.Seen, s.RollCallTime().Milliseconds(), s.config.Durable, 0, 0)
	return call
}

// eval runs an epochScript. With lease.ErrUnconfirmed, the results are valid too.
func (s *Store) eval(ctx context.Context, script *redis.Script, call *lease.Call) (model.View, []string, error) {
	reply, err := s.evalInTime(ctx, script, call)
	if len(reply) == 0 {
		return model.View{}, nil, err
	}
	view, parseErr := parseView(reply[0])
	if parseErr != nil {
		return model.View{}, nil, parseErr
	}
	return view, reply[1:], err
}

// parseView reads the first row of an epochScript's reply.
func parseView(row string) (model.View, error) {
	n, err := numbers(strings.Fields(row)...)
	if err != nil {
		return model.View{}, err
	}
	view := model.View{Now: model.Millis(n[0])}
	for i, field := range viewFields {
		*field.place(&view) = n[1+i]
	}
	return view, nil
}

func numbers(texts ...string) ([]int64, error) {
	n := make([]int64, len(texts))
	for i, text := range texts {
		var err error
		if n[i], err = strconv.ParseInt(text, 10, 64); err != nil {
			return nil, fmt.Errorf("unexpected reply from Redis: %w", err)
		}
	}
	return n, nil
}
