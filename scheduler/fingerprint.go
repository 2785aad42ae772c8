package scheduler

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/solocron/solocron/internal/jobsetting"
	"github.com/solocron/solocron/jobs"
)

var jobSettings = jobsetting.ListOf[Job]()

// fingerprint hashes a job that has its defaults, so that replicas can compare
// their jobs. No secret enters it, since the status shows the hash to anyone.
func fingerprint(j Job) uint64 {
	h := xxhash.New()
	// These are the first release's settings. The line never changes, or a rollout would show as drift.
	fmt.Fprintln(h, j.Name, j.Description, j.Disabled, j.Schedule, j.Timezone, int64(j.Jitter),
		int64(j.Timeout), int64(j.StopGrace), j.Lock, int64(j.LockTTL), j.Overlap, j.CatchUp, int64(j.CatchUpWindow),
		j.Retries, int64(j.Backoff), j.RunOn, j.Then, slices.Sorted(maps.Keys(j.Notify)), j.NotifyOn,
		int64(j.ExpectSuccessEvery), j.Ping != "", j.History, j.OutputLimit, j.Revision)
	for _, setting := range jobSettings.Added(j) {
		fmt.Fprintf(h, "%s=%q\n", setting.Key, setting.Text)
	}
	if j.HistoryFor != 0 { // It shares its key with a setting of the first release.
		fmt.Fprintf(h, "history=%d\n", j.HistoryFor)
	}
	// The setting has only the calendars' names.
	fmt.Fprint(h, j.exceptions().ID())
	return h.Sum64()
}

// digest hashes a command, which is plain data.
func digest(command jobs.Task) uint64 {
	h := xxhash.New()
	_ = json.NewEncoder(h).Encode(command) // One that cannot be encoded is invalid too.
	return h.Sum64()
}
