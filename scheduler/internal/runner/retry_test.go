package runner

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/solocron/solocron/internal/runstatus"
	"github.com/solocron/solocron/jobs"
)

func TestARequestsRetryAfterReachesTheOutcome(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "30")
		w.WriteHeader(http.StatusTooManyRequests)
	}))
	defer server.Close()
	o := outcomeOf(jobs.HTTP{URL: server.URL}.Run(t.Context(), jobs.Run{}), nil, nil, 0)
	if o.Status != runstatus.Failed || o.RetryAfter != 30*time.Second {
		t.Errorf("the outcome is %+v", o)
	}
	if err := (jobs.HTTP{URL: server.URL, ExpectStatus: []int{429}}).Run(t.Context(), jobs.Run{}); err != nil {
		t.Errorf("an expected status gives %v", err)
	}
}
