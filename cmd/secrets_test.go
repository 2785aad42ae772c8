//go:build unix

package cmd

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/solocron/solocron/internal/test/redistest"
)

func TestSecretsStayOnTheReplica(t *testing.T) {
	w, alerts := newWorkdir(t), make(chan string, 1)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		alerts <- string(body)
	}))
	defer hook.Close()
	w.write("config.yaml", `notifiers: {hook: {webhook: "`+hook.URL+`"}}
jobs:
  other: {command: 'echo "other has [$VAULT_KEY]"'}
  absent: {command: [hunter2-hunter3], secrets: {KEY: "${VAULT_KEY}"}}
  leaky:
    secrets: {KEY: "${VAULT_KEY}"}
    notify: hook
    command: |
      printf "out %s" "${KEY%-*}"; echo "err $KEY" >&2; sleep 0.2; echo "-${KEY#*-} and the end"
      printf hunt; exit 3
`)
	r := w.start("a", under("export VAULT_KEY=hunter2-hunter3"), "--redis", "embedded")
	w.await("a.log", "starting")
	w.expect(true, "other has []", "trigger", "other", "--wait", "--url", r.address)
	w.expect(false, "***", "trigger", "absent", "--wait", "--url", r.address)
	output, _ := w.solocron("trigger", "leaky", "--wait", "--url", r.address)
	w.await("a.log", `"out *** and the end"`)
	_, status := r.get("/status")
	places := map[string]string{"the output": output, "the log": w.read("a.log"), "the status": status}
	select {
	case places["the alert"] = <-alerts:
	case <-time.After(redistest.Patience):
		t.Fatal("no alert came")
	}
	for place, text := range places {
		if strings.Contains(text, "hunter") || !strings.Contains(text, "***") {
			t.Errorf("%s is:\n%s", place, text)
		}
	}
	if !strings.Contains(output, "the end\nhunt") || !strings.Contains(status, `"exit_code":3`) {
		t.Errorf("the run's last bytes or its exit code are lost:\n%s\n%s", output, status)
	}

	w.write("literal.yaml", "jobs: {a: {command: x, secrets: {KEY: hunter2}}}")
	w.expect(true, `"KEY": "***"`, "check", "-c", "literal.yaml", "--json")
}
