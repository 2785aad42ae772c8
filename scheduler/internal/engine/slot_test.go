package engine

import (
	"testing"
	"time"

	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/scheduler/internal/runner"
)

func TestSlotPhases(t *testing.T) {
	type move struct {
		do   func(*slot)
		want phase
	}
	var held *lease.Lease
	watchdog := lease.NewWatchdog(nil) // no renewal comes due within the test
	defer watchdog.Close(nil)
	sent := move{func(s *slot) { s.claimSent(claim{"id", "token"}) }, claiming}
	started := move{func(s *slot) {
		held = watchdog.Adopt(t.Context(), lease.Grant{Lock: "lock", TTL: time.Hour, Sent: time.Now()})
		s.runStarted(&attempt{Run: &runner.Run{Lease: held}})
	}, running}
	ended := func(s *slot) { s.runEnded(&runner.Result{}) }
	failed, voided, newEpoch := (*slot).claimFailed, (*slot).claimVoided, (*slot).epochChanged
	restored, recorded := (*slot).runRestored, move{(*slot).runRecorded, idle}

	for name, moves := range map[string][]move{
		"a plain run":                  {sent, started, {ended, finishing}, recorded},
		"a claim that is undone":       {sent, {failed, unconfirmed}, {failed, unconfirmed}, {voided, idle}},
		"a claim that is sent again":   {sent, {failed, unconfirmed}, sent, started},
		"a roll call with no run":      {{newEpoch, idle}, sent, {newEpoch, claiming}, {failed, unconfirmed}, {newEpoch, unconfirmed}},
		"a roll call during a run":     {sent, started, {newEpoch, restoring}, {restored, running}},
		"an end during a roll call":    {sent, started, {newEpoch, restoring}, {ended, restoring}, {restored, finishing}, recorded},
		"a roll call before a finish":  {sent, started, {ended, finishing}, {newEpoch, restoring}, {restored, finishing}},
		"commits that carry no claims": {{failed, idle}, sent, started, {failed, running}, {voided, running}, {ended, finishing}, {failed, finishing}},
	} {
		s := &slot{}
		held = nil
		for i, m := range moves {
			m.do(s)
			wantClaim, wantRun := m.want == claiming || m.want == unconfirmed, m.want == running || m.want == restoring || m.want == finishing
			if s.phase != m.want || (s.claim != claim{}) != wantClaim || (s.run != nil) != wantRun {
				t.Fatalf("%s, move %d: the slot is %+v, want phase %d", name, i, s, m.want)
			}
			if held != nil && (held.Context().Err() == nil) != wantRun {
				t.Fatalf("%s, move %d: the lease's context has error %v", name, i, held.Context().Err())
			}
		}
	}
}
