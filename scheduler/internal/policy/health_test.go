package policy

import (
	"strings"
	"testing"

	"github.com/solocron/solocron/internal/runstatus"
)

func TestAlertAfterAndRecoverAfter(t *testing.T) {
	statuses := map[rune]runstatus.Status{'x': runstatus.Failed, '.': runstatus.Succeeded, 'c': runstatus.Canceled}
	// Under each run is the initial of the alert that it raises.
	for _, test := range [][2]string{
		{"xx.xx.xxxxx", "        f  "},
		{"xxx.x.x..x.", "  f     r  "},
		{"xcxcx.c.xxx", "    f  r  f"},
	} {
		w := newWorld(t, func(w *world) { w.job.AlertAfter, w.job.RecoverAfter = 3, 2 })
		var got strings.Builder
		for i, result := range test[0] {
			w.notices = nil
			w.at(float64(10 * (i + 1)))
			if w.finish(statuses[result]); len(w.notices) == 0 {
				got.WriteByte(' ')
			}
			for _, kind := range w.notices {
				got.WriteByte(kind[0])
			}
		}
		if got.String() != test[1] {
			t.Errorf("runs   %q\nraised %q\nwant   %q", test[0], got.String(), test[1])
		}
	}
}
