//go:build unix

package cmd

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/solocron/solocron/internal/test/redistest"
)

func TestEachNotifierGetsItsOwnKinds(t *testing.T) {
	w := newWorkdir(t)
	var mu sync.Mutex
	var got []string
	hook := httptest.NewServer(http.HandlerFunc(func(answer http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.URL.Path == "/broken" {
			answer.WriteHeader(http.StatusGone)
			return
		}
		mu.Lock()
		defer mu.Unlock()
		got = append(got, r.URL.Path+string(body))
	}))
	defer hook.Close()
	w.write("config.yaml", fmt.Sprintf(`redis: {url: embedded}
notifiers:
  all: {webhook: {url: %[1]s/all, json: ["{{kind}}", "{{exit_code}}"]}}
  glad: {webhook: {url: %[1]s/glad, json: ["{{kind}}"]}, on: recovery}
  broken: {webhook: %[1]s/broken}
  pager: {pagerduty: "${ROUTING_KEY}"}
jobs:
  flaky: {command: 'exit "$SOLOCRON_PARAM_CODE"', params: {code: {}}, notify: [all, glad], alert_after: 2}
`, hook.URL))
	w.expect(true, "sent a trial alert to glad", "notify", "test", "glad")
	w.expect(false, "410 Gone", "notify", "test", "broken")
	w.expect(false, "ROUTING_KEY is not set", "notify", "test", "pager")
	w.expect(false, `has no notifier "gald"`, "notify", "test", "gald")

	r := w.start("a", under("export ROUTING_KEY=key"))
	w.await("a.log", "starting")
	for _, code := range []string{"1", "0", "2", "3", "0"} {
		w.expect(code == "0", "", "trigger", "flaky", "--wait", "-p", "code="+code, "--url", r.address)
	}
	want := []string{`/all["failure","3"]`, `/all["recovery","0"]`, `/glad["recovery"]`, `/glad["test"]`}
	redistest.Eventually(t, "the alerts", func() bool {
		mu.Lock()
		defer mu.Unlock()
		return slices.Equal(slices.Sorted(slices.Values(got)), want)
	})
}
