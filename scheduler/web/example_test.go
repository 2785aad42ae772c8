package web_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/scheduler"
	"github.com/solocron/solocron/scheduler/web"
)

// The dashboard appears at /cron/, and the API at /cron/api/v1/, beside the
// program's own routes.
func ExampleHandler() {
	rdb := redis.NewClient(&redis.Options{Addr: "localhost:6379"})
	defer rdb.Close()

	s, err := scheduler.New(rdb, scheduler.Config{Name: "web-1"})
	if err != nil {
		log.Panic(err)
	}
	err = s.Add(scheduler.Job{
		Name:     "report",
		Schedule: []string{"0 9 * * MON"},
		Task:     jobs.Func(func(context.Context, jobs.Run) error { return nil }),
	})
	if err != nil {
		log.Panic(err)
	}
	// A program would also call s.Run.

	mux := http.NewServeMux()
	mux.Handle("/cron/", http.StripPrefix("/cron", web.Handler(s, web.Config{Token: "a long random string"})))
	server := httptest.NewServer(mux)
	defer server.Close()

	for _, path := range []string{"/cron/healthz", "/cron/api/v1/jobs"} {
		response, err := http.Get(server.URL + path)
		if err != nil {
			log.Panic(err)
		}
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		fmt.Printf("%d %s", response.StatusCode, body)
	}
	// Output:
	// 200 {"ok":true}
	// 401 {"error":"a token is needed: send it in the header Authorization: Bearer"}
}

// Each team may do all with the jobs under its name, and nothing else.
func ExampleAuthorizer() {
	rdb := redis.NewClient(&redis.Options{Addr: "localhost:6379"})
	defer rdb.Close()
	s, err := scheduler.New(rdb, scheduler.Config{})
	if err != nil {
		log.Panic(err)
	}

	type teamKey struct{} // The program's login middleware sets this.
	handler := web.Handler(s, web.Config{Authorize: web.AuthorizerFunc(func(r *http.Request, op web.Operation) error {
		team, known := r.Context().Value(teamKey{}).(string)
		switch {
		case !known:
			return errors.New("log in first")
		case !strings.HasPrefix(op.Job, team+"."):
			return web.ErrForbidden
		}
		return nil
	})})

	for _, ctx := range []context.Context{context.Background(), context.WithValue(context.Background(), teamKey{}, "shop")} {
		answer := httptest.NewRecorder()
		handler.ServeHTTP(answer, httptest.NewRequestWithContext(ctx, "POST", "/api/v1/jobs/billing.eu/trigger", nil))
		fmt.Print(answer.Code, " ", answer.Body)
	}
	// Output:
	// 401 {"error":"log in first"}
	// 403 {"error":"forbidden: this needs the right \"run\" over the job \"billing.eu\""}
}
