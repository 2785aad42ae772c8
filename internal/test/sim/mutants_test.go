package sim

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var mutate = flag.Bool("mutants", false, "also try the mutants that need a build")

// An edit replaces text that occurs once in a file of the module.
type edit struct{ file, old, new string }

func (e edit) apply(source string) string { return strings.Replace(source, e.old, e.new, 1) }

// A mutant is the scheduler less one safeguard, and a scenario that it must fail.
type mutant struct {
	safeguard, scenario string
	edits               []edit
}

const (
	epochLua     = "scheduler/internal/store/epoch.lua"
	heartbeatLua = "scheduler/internal/store/heartbeat.lua"
	commitLua    = "scheduler/internal/store/commit.lua"
	clockLua     = "scheduler/internal/store/clock.lua"
	poolsLua     = "scheduler/internal/store/pools.lua"
	leaseLua     = "internal/lease/lease.lua"
	sessionGo    = "scheduler/internal/engine/session.go"
	decideGo     = "scheduler/internal/engine/decide.go"
	policyGo     = "scheduler/internal/policy/step.go"
)

var mutants = []mutant{
	// The roll call.
	{"seen is frozen until the check-in", "a restart loses nothing", []edit{
		{sessionGo, "\ts.view = view\n", "\ts.view = view\nif s.before != nil { s.before.Seen = view.Written }\n"},
	}},
	{"members are frozen until the check-in", "a holder misses the roll call", []edit{
		{sessionGo, "s.joined = 0", "s.joined, s.members = 0, nil"},
	}},
	{"a roll call lasts two heartbeats", "the first to return knows of nobody else", []edit{
		{epochLua, "view.closes = now + rollCallTime", "view.closes = now"},
	}},
	{"a first start waits too", "an empty Redis looks like a first start", []edit{
		{epochLua, "view.closes = now + rollCallTime", "view.closes = now + (roll.found == '0' and 0 or rollCallTime)"},
		{sessionGo, "s.joined.Add(s.store.RollCallTime())", "s.joined"},
	}},
	{"a job waits out a silent member", "a holder misses the roll call", []edit{
		{policyGo, "d.Now < d.HeldUntil {", "false {"},
	}},
	{"a reopened roll call keeps the ends of its epochs", "a replica misses two epochs, and nothing is lost", []edit{
		{epochLua, "roll.earlier[16] = nil", "roll.earlier = nil"},
	}},
	{"a reopened roll call keeps its first written", "a restart comes before the proof of a loss", []edit{
		{epochLua, "  roll.found, roll.prior, roll.top =", "  roll.first, roll.earlier = text(view.written), nil\n  roll.found, roll.prior, roll.top ="},
	}},
	{"a reopened roll call keeps the proof of a loss", "a restart comes after the proof of a loss", []edit{
		{epochLua, "  roll.found, roll.prior, roll.top =", "  roll.lossy = nil\n  roll.found, roll.prior, roll.top ="},
	}},
	{"a reopened roll call keeps its awaited", "a holder misses a roll call that a restart reopens", []edit{
		{epochLua, "if wait == '0' then roll.awaited[id] = nil end", "roll.awaited[id] = nil"},
		{heartbeatLua, "call('HSET', MEMBERS, other, value)", ""},
	}},
	{"the awaited are listed again", "a holder misses two losses", []edit{
		{heartbeatLua, "call('HSET', MEMBERS, other, value)", ""},
	}},
	{"a later seen proves a loss", "an old snapshot", []edit{
		{epochLua, "if roll.lossy or unaccounted then", "if unaccounted then"},
	}},
	{"silence may hide a loss", "the only one to know of a run dies", []edit{
		{epochLua, "if roll.lossy or unaccounted then", "if roll.lossy then"},
	}},
	{"silence adds two heartbeats to the horizon", "the only one to know of a run dies", []edit{
		{epochLua, "(silent and rollCallTime or 0)", "0"},
	}},
	{"a finish in doubt queues no retry", "a finish is forgotten after its retry has run", []edit{
		{"scheduler/internal/policy/run.go", "case d.inDoubt(run.Epoch):", "case false:"},
	}},
	{"a new member waits two heartbeats", "a newcomer takes a run and falls silent", []edit{
		{sessionGo, "s.joined.Add(s.store.RollCallTime())", "s.joined"},
	}},
	{"a silent member stays listed", "a holder is silent long before the roll call", []edit{
		{heartbeatLua, " + m.ttl + rollCallTime", " + rollCallTime"},
	}},
	{"a member that renews stays listed", "a holder renews but cannot beat", []edit{
		{"scheduler/internal/store/renew.lua", "self.lastLease = nowText", ""},
	}},
	{"a silent member's own TTL counts", "a silent holder has a longer lease than the config gives", []edit{
		{"scheduler/internal/jobset/ttls.go", "m, max(longest, ttl)", "m, longest"},
	}},
	{"a silent member is awaited while it renews", "a holder renews but cannot answer, and the others name another lock", []edit{
		{"scheduler/internal/store/renew.lua", "awaitFor(roll, id, now + longest", "awaitFor(roll, id, now + 1"},
	}},
	{"a job's wait counts from a silent member's last renewal", "a holder renews but cannot answer, and the others name another lock", []edit{
		{"scheduler/internal/store/renew.lua", "view.heard = now", ""},
	}},
	{"a held job is looked at again", "the first choice dies while a job is held back", []edit{
		{"scheduler/internal/engine/step.go", " && now >= l.session.view.SilentUntil:", ":"},
	}},
	{"another run_id opens a roll call", "a newcomer writes first to an old snapshot", []edit{
		{epochLua, "forgot or replaced", "forgot"},
	}},
	{"ticks up to the horizon do not run", "an old snapshot", []edit{
		{"scheduler/internal/policy/loss.go", "if d.View.Horizon > d.st.Mark &&", "if false &&"},
	}},
	{"another config's jitter may have been less", "a tick is forgotten after the replica with less jitter has left", []edit{
		{decideGo, "max(since, l.session.driftedUntil)", "since"},
	}},
	{"queued runs in doubt do not run", "a queued run is forgotten, and the next is put back twice", []edit{
		{policyGo, "\td.doubt()\n", ""},
	}},
	{"putting a run back clears no doubt", "a queued run is forgotten, and the next is put back twice", []edit{
		{"scheduler/internal/policy/loss.go", "vouch && item.Epoch >= run.Epoch", "vouch && item.Epoch >= 0"},
	}},
	{"a request is not sent into a new epoch", "a trigger is sent again after its run is forgotten", []edit{
		{"scheduler/internal/admin/amend.go", "r.sentIn != 0 && view.Epoch != r.sentIn", "false"},
	}},
	{"a put-back knows its own first copy", "each call of a check-in arrives twice", []edit{
		{decideGo, "if p.slot.phase == restoring && r.Conflict", "if false && r.Conflict"},
	}},
	{"a job with no state just after a loss is not new", "a newcomer with other jobs is held back after a loss", []edit{
		{"scheduler/internal/policy/ticks.go", "added > d.recovered()", "added > d.View.Horizon"},
	}},
	{"leases are put back", "runs outlive an empty restart", []edit{
		{epochLua, "if not value or tonumber(parse(value).fence) < tonumber(number) then", "if false then"},
	}},
	{"pauses are put back", "a pause outlives a loss", []edit{
		{heartbeatLua, "pairs(checkIn.pauses)", "pairs({})"},
	}},
	{"a durable Redis is doubted on proof", "a durable Redis loses writes after all", []edit{
		{heartbeatLua, "then roll.lossy = true end", "then roll.lossy = not roll.intact end"},
	}},
	{"forgetting a member keeps the doubt", "a forgotten replica was alone in knowing of a run", []edit{
		{"scheduler/internal/store/dismiss.lua", "'0', text(view.horizon), text(view.loss)", "'0', roll.horizon, roll.loss"},
	}},
	{"a program waits for a lock that a silent member could hold", "a dead replica had a long TTL", []edit{
		{leaseLua, "named[name] or 0, named[string.match(name, '^[^@]*')] or 0", "0"},
	}},

	// Redis's clock.
	{"a stepped time is refused", "the clock is a day ahead for a moment", []edit{
		{clockLua, "if expected ~= 0 and", "if false and"},
	}},
	{"a step opens a roll call", "the clock is a day ahead for a moment", []edit{
		{epochLua, "replaced or stepped then", "replaced then"},
	}},
	{"after a step a silent member is waited out", "a holder is cut off as the clock steps", []edit{
		{epochLua, " or roll.expired) and", ") and"},
	}},
	{"a lock from before a step back is cut short", "a holder dies while the clock is ahead", []edit{
		{commitLua, "if ttl > CLOCK_SLACK and", "if false and"},
	}},
	{"such a lock is cut short with no reap", "the only replica of a job dies while the clock is ahead", []edit{
		{commitLua, "    cutShort(lock, value)\n", ""},
	}},

	// Cleanups.
	{"a run that was cut short owes a cleanup", "a holder with a cleanup dies", []edit{
		{"scheduler/internal/policy/cleanup.go", "d.oweCleanup(run.Tick, run.ID, run.Params)", ""},
	}},
	{"a loss owes a cleanup", "a run that was cut short is forgotten", []edit{
		{"scheduler/internal/policy/cleanup.go", "case d.inDoubt(st.Cleanup.Epoch):", "case false:"},
	}},

	// Instances.
	{"a put first queues what is due", "a put meets a tick that is due", []edit{
		{"scheduler/internal/policy/stored.go", "d.admitTicks(d.Now)", ""},
	}},
	{"an acknowledged write counts as seen", "a put is forgotten at once", []edit{
		{"scheduler/internal/engine/loop.go", "l.session.saw(m.wrote)", ""},
	}},
	{"the alerts of instances are summed up", "many instances fail at once", []edit{
		{"scheduler/internal/store/tally.lua", "local goes = t.sent < MOST_SENT", "local goes = true"},
	}},
	{"alerts that were held back are told of", "many instances fail at once", []edit{
		{heartbeatLua, "sumUp(key(), key())", ""},
	}},
	{"stored instances leave room", "many instances fail at once", []edit{
		{"scheduler/internal/runner/runner.go", "free-(free+has)/4", "free"},
	}},
	{"a paused instance is parked", "a job's pause holds an instance's retry", []edit{
		{"scheduler/internal/policy/stored.go", "st.Parked = paused &&", "st.Parked = false &&"},
	}},
	{"another replica stands in for one that is down", "a replica with an instance is forgotten", []edit{
		{"scheduler/internal/engine/takeover.go", "l.standIn(job, drifting, now)", ""},
	}},

	// Pools, joins and services.
	{"a full pool grants no place", "a pool is crowded", []edit{
		{commitLua, "if admit(pool, job, ticket, run, ttl) then", "if admit(pool, job, ticket, run, ttl) or true then"},
	}},
	{"a place is renewed with its lease", "a pool is crowded", []edit{
		{"scheduler/internal/store/renew.lua", "if pool ~= '' then", "if false then"},
	}},
	{"a freed place is passed on at once", "a pool is crowded", []edit{
		{commitLua, "fillPools(channel)\nsavePools()", "savePools()"},
	}},
	{"a place is put back after a loss", "Redis forgets a pool's places", []edit{
		{commitLua, "return occupy(poolOf(pool), subject, ttl)", "return"},
		{"scheduler/internal/store/renew.lua", "if pool ~= '' then", "if false then"},
	}},
	{"a pool waits out a silent member", "a pool's holder misses the roll call", []edit{
		{"scheduler/internal/jobset/ttls.go", "max(own, ofPool)", "max(own, 0*ofPool)"},
	}},
	{"a place that is not claimed goes to the next", "the first in line cannot start", []edit{
		{heartbeatLua, "  fillPools(channel)\n  savePools()", "  savePools()"},
	}},
	{"the lowest limit holds", "replicas differ on a pool's limit", []edit{
		{decideGo, "l.session.members.PoolLimit(pool)", "pool.Limit"},
	}},
	{"a success is used once", "replicas die between a join's parents", []edit{
		{"scheduler/internal/policy/needs.go", "d.st.Unused = withoutRuns(d.st.Unused, item.Joins)", ""},
	}},
	{"a success from before a loss may have been used", "Redis forgets that a join has fired", []edit{
		{"scheduler/internal/policy/needs.go", "if d.inDoubt(item.Epoch) {", "if false {"},
	}},
	{"a drain stops a service at once", "a service is handed over", []edit{
		{"scheduler/internal/runner/drain.go", "== model.ByService {", "== model.ByCleanup {"},
	}},
	{"services are watched while replicas differ", "a service is no service on a dying replica", []edit{
		{"scheduler/internal/engine/heartbeat.go", "l.watchServices()", ""},
	}},

	// Ticks and locks.
	{"the mark is checked", "a restart loses nothing", []edit{
		{"scheduler/internal/policy/admit.go", "\tif d.admitOneOffs(through) {\n", "\td.st.Mark = min(d.st.Mark, through-1000)\n\tif d.admitOneOffs(through) {\n"},
	}},
	{"a change needs the state that it was decided on", "calls are lost, late and repeated", []edit{
		{commitLua, "string.sub(state, 1, REV) ~= rev", "false"},
	}},
	{"ticks follow Redis's clock", "a restart loses nothing", []edit{
		{"scheduler/internal/clock/clock.go", "return r.at(local)", "return r.at(local).Add(300 * time.Millisecond)"},
		{commitLua, " or decided > now", ""},
	}},
	{"a held lock is not granted", "jobs share a lock", []edit{
		{leaseLua, "fresh, 'NX', 'PX'", "fresh, 'PX'"},
	}},
	{"a live lease is not reaped", "a run outlasts its first lease", []edit{
		{commitLua, "if proof == 'ended' and", "if false and"},
	}},
	{"a holder stops before its lock ends", "a holder is cut off", []edit{
		{"internal/lease/lease.go", "l.deadline.Set(sent.Add(ttl - ttl/10))", "l.deadline.Set(sent.Add(ttl + ttl/10))"},
	}},
	{"fences start from the clock", "the only one to know of a run dies", []edit{
		{leaseLua, "or 0, micros - 1)", "or 0, 1e15)"},
	}},
}

// tries is how often a scenario is played to catch a mutant, since who runs what is left to chance.
const tries = 30

var brokenPromise = regexp.MustCompile(violation + ` of ".*?"`)

// TestMutants leaves the sources alone. Lua is edited on its way to Redis. Go is
// edited in an overlay and needs a build, so without -mutants it is only checked
// that those edits still fit.
func TestMutants(t *testing.T) {
	for _, m := range mutants {
		t.Run(m.safeguard, func(t *testing.T) {
			t.Parallel()
			overlay, report := writeOverlay(t, m.edits), ""
			switch {
			case !slices.ContainsFunc(m.edits, func(e edit) bool { return filepath.Ext(e.file) == ".go" }):
				for seed := uint64(0); seed < tries && report == ""; seed++ {
					report = simulate(t, seed, scenarios[m.scenario], m.edits...)
				}
			case *mutate:
				// The failure that is hoped for is an error too, so the output decides.
				output, _ := exec.CommandContext(t.Context(), "go", "test", "-overlay", overlay, "-vet=off", "-failfast",
					"-count", strconv.FormatUint(tries/scenarioSeeds, 10), "-run", "Scenarios/^"+m.scenario+"$").CombinedOutput()
				report = string(output)
			default:
				return
			}
			if !brokenPromise.MatchString(report) {
				t.Fatalf("%q keeps every promise without this safeguard:\n%.2000s", m.scenario, report)
			}
			t.Log(brokenPromise.FindString(report))
		})
	}
}

func writeOverlay(t *testing.T, edits []edit) string {
	dir, replace := t.TempDir(), map[string]string{}
	write := func(name string, data []byte) string {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	for _, e := range edits {
		path := must(filepath.Abs(filepath.Join("..", "..", "..", e.file)))
		source := string(must(os.ReadFile(path)))
		if n := strings.Count(source, e.old); n != 1 {
			t.Fatalf("%s has %q %d times, not once: bring the mutant up to date", e.file, e.old, n)
		}
		replace[path] = write(filepath.Base(path), []byte(e.apply(source)))
	}
	return write("overlay.json", must(json.Marshal(map[string]map[string]string{"Replace": replace})))
}
