package jobname

import "testing"

func TestSplitUndoesInstance(t *testing.T) {
	for _, c := range []struct{ job, key, name string }{
		{"backup", "", "backup"},
		{"backup", "db-1", "backup@db-1"},
		{"billing:run", "*", "billing:run@*"},
	} {
		if name := Instance(c.job, c.key); name != c.name {
			t.Errorf("Instance(%q, %q) = %q, want %q", c.job, c.key, name, c.name)
		}
		if job, key := Split(c.name); job != c.job || key != c.key {
			t.Errorf("Split(%q) = %q, %q, want %q, %q", c.name, job, key, c.job, c.key)
		}
	}
}
