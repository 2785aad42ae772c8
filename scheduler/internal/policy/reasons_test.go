package policy

import (
	"slices"
	"strings"
	"testing"
)

func TestReasonsLoseTheJobsThatAreOutOfView(t *testing.T) {
	visible := func(jobs []string) []string {
		return slices.DeleteFunc(slices.Clone(jobs), func(job string) bool { return !strings.HasPrefix(job, "ours") })
	}
	for reason, want := range map[string]string{
		reasonLacks([]string{"a", "ours@1", "b"}, "in time"):                        reasonLacks([]string{"ours@1", anotherJob}, "in time"),
		reasonLacks(strings.Fields("ours1 ours2 ours3 ours4 ours5 a b"), "in time"): "it needs ours1, ours2, ours3, ours4, ours5, another job, which did not succeed in time",
		reasonUnmatched(2, []string{"a"}):                                           reasonUnmatched(2, []string{anotherJob}),
		"exit status 1; " + reasonUnfollowed("a") + "; " + reasonUnfollowed("ours"): "exit status 1; " + reasonUnfollowed(anotherJob) + "; " + reasonUnfollowed("ours"),
	} {
		if got := ConfineReason(reason, visible); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
