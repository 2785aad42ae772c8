package web

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/solocron/solocron/scheduler"
)

const (
	defaultLimit = 100
	maxLimit     = 1000
)

// readBody fills a struct from r's body, which may be empty. An
// unknown field is an error: a misspelt "for" would pause a job for good.
func readBody[T any](w http.ResponseWriter, r *http.Request, into *T) error {
	if r.URL.RawQuery != "" {
		return invalid("a %s takes its arguments in a JSON body, not in the query", r.Method)
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return refuse(http.StatusRequestEntityTooLarge, "the body is over 1 MiB")
	} else if err != nil {
		return invalid("reading the body: %v", err)
	}
	if !utf8.Valid(body) { // The decoder would replace the bytes, and say nothing.
		return invalid("the body is not UTF-8")
	}
	return decodeObject(bytes.TrimPrefix(body, []byte("\ufeff")), "the body", into)
}

// decodeObject fills a struct from data, which its errors call what.
func decodeObject[T any](data []byte, what string, into *T) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		switch {
		case wrong.Field == "":
			return invalid("%s must be a JSON object, not a JSON %s", what, wrong.Value)
		case wrong.Type.Kind() == reflect.Int64:
			return invalid("%s: must be a whole number, not a JSON %s", wrong.Field, wrong.Value)
		case wrong.Type.Kind() == reflect.Bool:
			return invalid("%s: must be true or false, not a JSON %s", wrong.Field, wrong.Value)
		case wrong.Type.Kind() == reflect.Slice:
			return invalid("%s: must be a list, not a JSON %s", wrong.Field, wrong.Value)
		}
		return invalid("%s: must be a string, not a JSON %s", wrong.Field, wrong.Value)
	}
	if _, refused := errors.AsType[*refusal](err); refused {
		return err
	} else if err != nil && !errors.Is(err, io.EOF) {
		return invalid("%s is not the JSON that this route takes: %s", what, strings.TrimPrefix(err.Error(), "json: "))
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return invalid("%s goes on after its JSON object", what)
	}
	return nil
}

// params names any that is not text. A number is not taken for its digits, since its sender may have rounded them.
type params map[string]string

func (p *params) UnmarshalJSON(data []byte) error {
	var values map[string]json.RawMessage
	if json.Unmarshal(data, &values) != nil {
		return invalid("params: must be a JSON object of strings")
	}
	*p = make(params, len(values))
	for name, value := range values {
		var text string
		if value[0] != '"' || json.Unmarshal(value, &text) != nil {
			return invalid("param %.80q must be a JSON string, in quotes", name)
		}
		(*p)[name] = text
	}
	return nil
}

func readPage(query url.Values) (scheduler.Page, error) {
	limit, err := parseLimit(query.Get("limit"))
	return scheduler.Page{Limit: limit, Cursor: query.Get("cursor"), Match: query.Get("q"), State: scheduler.State(query.Get("state"))}, err
}

func readHistoryQuery(query url.Values) (scheduler.HistoryQuery, error) {
	limit, limitErr := parseLimit(query.Get("limit"))
	since, sinceErr := parseTime("since", queryTime(query, "since"))
	history := scheduler.HistoryQuery{Limit: limit, Cursor: query.Get("cursor"), Since: since, Status: scheduler.RunStatus(query.Get("status"))}
	return history, errors.Join(limitErr, sinceErr)
}

// queryTime returns the text of a time in a query, where the + of an offset arrives as a space unless it was escaped.
func queryTime(query url.Values, field string) string {
	return strings.ReplaceAll(query.Get(field), " ", "+")
}

func parseLimit(text string) (int, error) {
	if text == "" {
		return defaultLimit, nil
	}
	limit, err := strconv.Atoi(text)
	if err != nil || limit < 1 || limit > maxLimit {
		return 0, invalid("limit: must be from 1 to %d, not %.60q", maxLimit, text)
	}
	return limit, nil
}

// parseTime returns the zero time for no text.
func parseTime(field, text string) (time.Time, error) {
	t, err := time.Parse(time.RFC3339, text)
	if text != "" && (err != nil || t.IsZero()) {
		return t, invalid("%s: must be an RFC 3339 time with its offset, such as 2030-01-31T02:30:00Z, not %.60q", field, text)
	}
	return t, nil
}
