package sim

import (
	"crypto/sha1"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	luajson "github.com/alicebob/miniredis/v2/gopher-json"
	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/parse"
)

// A server is a Redis in memory, whose restarts and data are the test's to decide.
type server struct {
	skew    atomic.Int64 // is how far the true time is from the replicas' clocks
	step    atomic.Int64 // is how far the server's clock is from the true time
	publish func(channel, message string)
	fail    func(format string, args ...any)
	edits   []edit // to scripts
	work    chan func()

	data    keyspace
	down    bool
	boots   int
	lua     *lua.LState
	scripts map[string]*lua.LFunction // by SHA-1
}

func newServer(skew time.Duration, publish func(channel, message string), fail func(string, ...any)) *server {
	s := &server{
		publish: publish, fail: fail,
		work: make(chan func()), data: keyspace{}, scripts: map[string]*lua.LFunction{},
	}
	s.skew.Store(int64(skew))
	s.lua = lua.NewState(lua.Options{SkipOpenLibs: true})
	for _, open := range []lua.LGFunction{lua.OpenBase, lua.OpenTable, lua.OpenString, lua.OpenMath} {
		open(s.lua)
	}
	luajson.Loader(s.lua)
	s.lua.SetGlobal("cjson", s.lua.Get(-1))
	s.lua.SetTop(0)
	s.lua.SetGlobal("redis", s.lua.SetFuncs(s.lua.NewTable(), map[string]lua.LGFunction{"call": s.luaCall, "pcall": s.luaCall}))
	go s.run()
	return s
}

// now returns the true time.
func (s *server) now() time.Time { return time.Now().Add(time.Duration(s.skew.Load())).UTC() }

// clock returns the time that the server gives, and expires keys by.
func (s *server) clock() time.Time { return s.now().Add(time.Duration(s.step.Load())) }

// adoptStep makes the server's time the true one.
func (s *server) adoptStep() { s.inTurn(func() { s.skew.Add(s.step.Swap(0)) }) }

// run does all the server's work, until close. Lua needs a deep stack, which it
// would be slow to grow on each caller's goroutine.
func (s *server) run() {
	for f := <-s.work; f != nil; f = <-s.work {
		f()
	}
}

// close leaves the channel open, since only simulated time orders it after the last late message.
func (s *server) close() { s.work <- nil }

func (s *server) inTurn(f func()) {
	done := make(chan struct{})
	s.work <- func() {
		defer close(done)
		f()
	}
	<-done
}

func (s *server) snapshot() (data keyspace) {
	s.inTurn(func() { data = s.data.clone() })
	return data
}

func (s *server) flush() { s.inTurn(func() { s.data = keyspace{} }) }
func (s *server) stop()  { s.inTurn(func() { s.down = true }) }

// boot starts the server under a new run_id.
func (s *server) boot(data keyspace) {
	s.inTurn(func() {
		s.data, s.down, s.boots = data.clone(), false, s.boots+1
		clear(s.scripts)
	})
}

// serve runs commands as one step. It returns nil if the server is down.
func (s *server) serve(commands [][]string) (replies []reply) {
	s.inTurn(func() {
		if !s.down {
			replies = each(commands, s.do)
		}
	})
	return replies
}

func (s *server) do(args []string) reply {
	switch command := strings.ToUpper(args[0]); command {
	case "MULTI", "EXEC":
		return status("OK")
	case "TIME":
		now := s.clock()
		return []reply{strconv.FormatInt(now.Unix(), 10), strconv.Itoa(now.Nanosecond() / 1000)}
	case "INFO":
		return "run_id:" + strconv.Itoa(s.boots)
	case "PUBLISH":
		s.publish(args[1], args[2])
		return int64(0)
	case "EVAL":
		sha, source := fmt.Sprintf("%x", sha1.Sum([]byte(args[1]))), args[1]
		for _, e := range s.edits {
			source = e.apply(source)
		}
		s.scripts[sha] = s.lua.NewFunctionFromProto(compile(source))
		return s.eval(sha, args[2:])
	case "EVALSHA":
		return s.eval(args[1], args[2:])
	default:
		r, known := s.data.do(s.clock().UnixMilli(), command, args[1:])
		if !known {
			s.fail("the simulated Redis lacks %s", command)
			return redisError("ERR unknown command")
		}
		return r
	}
}

var compiled sync.Map // of *lua.FunctionProto, by source

func compile(source string) *lua.FunctionProto {
	proto, ok := compiled.Load(source)
	if !ok {
		proto = must(lua.Compile(must(parse.Parse(strings.NewReader(source), "script")), "script"))
		compiled.Store(source, proto)
	}
	return proto.(*lua.FunctionProto)
}

// eval takes the number of keys, the keys and the arguments.
func (s *server) eval(sha string, args []string) reply {
	script := s.scripts[sha]
	if script == nil {
		return redisError("NOSCRIPT No matching script")
	}
	values, keys := each(args[1:], func(arg string) reply { return arg }), integer(args[0])
	s.lua.SetGlobal("KEYS", s.toLua(values[:keys]))
	s.lua.SetGlobal("ARGV", s.toLua(values[keys:]))
	if err := s.lua.CallByParam(lua.P{Fn: script, NRet: 1, Protect: true}); err != nil {
		s.fail("a script failed: %v", err)
		return redisError("ERR " + err.Error())
	}
	defer s.lua.Pop(1)
	return fromLua(s.lua.Get(-1))
}

func (s *server) luaCall(l *lua.LState) int {
	args := make([]string, l.GetTop())
	for i := range args {
		args[i] = l.CheckString(i + 1)
	}
	l.Push(s.toLua(s.do(args)))
	return 1
}

func (s *server) toLua(r reply) lua.LValue {
	switch r := r.(type) {
	case string:
		return lua.LString(r)
	case int64:
		return lua.LNumber(r)
	case status:
		return lua.LTrue // a table in Redis, but scripts only test it
	case []reply:
		table := s.lua.CreateTable(len(r), 0)
		for i, item := range r {
			table.RawSetInt(i+1, s.toLua(item))
		}
		return table
	}
	return lua.LFalse
}

func fromLua(value lua.LValue) reply {
	switch value := value.(type) {
	case lua.LString:
		return string(value)
	case lua.LNumber:
		return int64(value)
	case *lua.LTable:
		rows := []reply{}
		for i := 1; value.RawGetInt(i) != lua.LNil; i++ {
			rows = append(rows, fromLua(value.RawGetInt(i)))
		}
		return rows
	}
	return nil
}
