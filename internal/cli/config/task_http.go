package config

import (
	"cmp"
	"encoding/json"
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/solocron/solocron/jobs"
)

var requestKind = object(slices.Concat(requestKeys, misplaced[jobs.HTTP](policyKeys, `it is the job's, so it goes beside "http"`))...).shownAs(showRequest)

var requestKeys = []field[jobs.HTTP]{
	key("url", "An http:// or https:// URL.", urlText, func(h *jobs.HTTP) *string { return &h.URL }),
	key("method", "Default: GET, or POST with a body.", checked("an HTTP method", func(method string) error {
		return jobs.HTTP{URL: anyURL, Method: method}.Validate()
	}), func(h *jobs.HTTP) *string { return &h.Method }),
	key("headers", "The request's headers.", textMap, func(h *jobs.HTTP) *map[string]string { return &h.Headers }),
	key("body", "The request's body, as text.", text, func(h *jobs.HTTP) *string { return &h.Body }),
	key("json", "The request's body, sent as JSON. {{NAME}} in a string stands for a param, or for key, date, scheduled or run_id.", jsonKind, func(h *jobs.HTTP) *json.RawMessage { return &h.JSON }),
	key("tls", "PEM files, read at each run.", requestTLSKind, func(h *jobs.HTTP) **jobs.TLS { return &h.TLS }),
	key("expect_status", "The statuses that mean success. Default: any 2xx.", listOf(integer(200)), func(h *jobs.HTTP) *[]int { return &h.ExpectStatus }),
}

// anyURL lets the other parts of a request be checked by themselves.
const anyURL = "https://localhost"

func buildRequest(d *decoder, n *yaml.Node, spec *jobSpec) jobs.Task {
	request := spec.http
	// Validate quotes a method or a status, and nothing else that a variable could give.
	safe := jobs.HTTP{URL: request.URL, Headers: request.Headers, Body: request.Body, JSON: request.JSON, TLS: request.TLS}
	url := cmp.Or(lookup(n, "url"), n)
	if !d.expands() && hasVariable(url) {
		safe.URL = anyURL
	}
	if err := safe.Validate(); err != nil {
		d.errorf(n, "%v", err)
	}
	if statuses := lookup(n, "expect_status"); statuses != nil {
		d.reject(statuses, "a status from 200 to 599", jobs.HTTP{URL: anyURL, ExpectStatus: request.ExpectStatus}.Validate())
	}
	return request
}

// showRequest writes out the default method.
func showRequest(request jobs.HTTP) jsonValue {
	method := "GET"
	if request.Body != "" || len(request.JSON) > 0 {
		method = "POST"
	}
	request.Method = cmp.Or(request.Method, method)
	return showFields(jsonObject{}, requestKeys, &request)
}
