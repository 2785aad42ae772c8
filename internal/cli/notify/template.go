package notify

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/solocron/solocron/internal/placeholder"
	"github.com/solocron/solocron/scheduler"
)

// These bound a template's long values, in bytes. A summary, a reason, a link and an output then fit in the
// 2,000 characters of Discord and, with every byte escaped, in the 8 KiB that ntfy reads.
const maxReason, maxOutput = 400, 700

// placeholders returns what each {{NAME}} in a webhook's body stands for.
func placeholders(alert scheduler.Alert, externalURL string) map[string]string {
	values := map[string]string{
		"id": alert.ID, "kind": string(alert.Kind), "namespace": alert.Namespace, "job": alert.Job, "key": alert.Key,
		"time": alert.Time.UTC().Format(time.RFC3339), "summary": summary(alert), "url": link(externalURL, alert),
		"reason": alert.Reason, "output": alert.Output,
		"run_id": "", "status": "", "scheduled": "", "replica": "", "exit_code": "",
	}
	if len(alert.Reason) > maxReason {
		values["reason"] = strings.ToValidUTF8(alert.Reason[:maxReason], "") + "…"
	}
	if cut := len(alert.Output) - maxOutput; cut > 0 {
		values["output"] = "…" + strings.ToValidUTF8(alert.Output[cut:], "")
	}
	if run := alert.Run; run != nil {
		values["run_id"], values["status"], values["replica"] = run.ID, string(run.Status), run.Replica
		values["scheduled"] = run.Scheduled.UTC().Format(time.RFC3339)
		if run.ExitCode != nil {
			values["exit_code"] = strconv.Itoa(*run.ExitCode)
		}
	}
	return values
}

// CheckTemplate names the first placeholder in a text that stands for nothing.
func CheckTemplate(text string) error {
	known := slices.Sorted(maps.Keys(placeholders(scheduler.Alert{}, "")))
	for _, name := range placeholder.Names(text) {
		if !slices.Contains(known, name) {
			return fmt.Errorf("{{%s}} stands for nothing; an alert has %s", name, strings.Join(known, ", "))
		}
	}
	return nil
}
