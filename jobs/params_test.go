package jobs_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/solocron/solocron/jobs"
)

const awkward = "a/b?c=d&e#f %2F \"'\\ \n<é> {{key}} $(id) +"

func TestParamsStayTextInARequest(t *testing.T) {
	requests := 0
	mux := http.NewServeMux()
	mux.HandleFunc("POST /é/{key}/{who}/send", func(_ http.ResponseWriter, r *http.Request) {
		requests++
		var body struct{ To []string }
		err := json.NewDecoder(r.Body).Decode(&body)
		if err != nil || len(body.To) != 1 || body.To[0] != "<"+awkward+">" || r.Header.Get("Content-Type") != "application/json" {
			t.Errorf("the body is %q: %v", body.To, err)
		}
		if query := r.URL.Query(); r.PathValue("who") != awkward || len(query) != 2 || query.Get("who") != awkward || query.Get("run") != "id" {
			t.Errorf("the URL is %s", r.RequestURI)
		}
		if r.PathValue("key") != "42" || r.Header.Get("Solocron-Key") != "42" {
			t.Errorf("the key is not in %s and %v", r.RequestURI, r.Header)
		}
	})
	server := httptest.NewServer(mux)
	defer server.Close()

	task := jobs.HTTP{URL: server.URL + "/é/{{key}}/{{who}}/send?who={{who}}&run={{run_id}}", JSON: []byte(`{"to": ["<{{ who }}>"]}`)}
	if err := task.Run(t.Context(), jobs.Run{ID: "id", Key: "42", Params: &jobs.Params{"who": awkward}}); err != nil || requests != 1 {
		t.Fatalf("%d requests: %v", requests, err)
	}
	for _, step := range []string{"", ".", ".."} {
		err := task.Run(t.Context(), jobs.Run{Key: "42", Params: &jobs.Params{"who": step}})
		if err == nil || !strings.Contains(err.Error(), "who would make a part of the path") {
			t.Errorf("the value %q gives %v", step, err)
		}
	}
}

func TestAPlainJobsURLHasNoPlaceholders(t *testing.T) {
	var query string
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { query = r.URL.RawQuery }))
	defer server.Close()
	if err := (jobs.HTTP{URL: server.URL + "?q={{date}}"}).Run(t.Context(), jobs.Run{}); err != nil || query != "q={{date}}" {
		t.Errorf("the query is %q: %v", query, err)
	}
	if err := (jobs.HTTP{URL: "http://{{key}}.example.com/"}).Validate(); err == nil || !strings.Contains(err.Error(), "only in its path") {
		t.Errorf("a placeholder in the host gives %v", err)
	}
}
