package web

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/solocron/solocron/internal/access"
	"github.com/solocron/solocron/scheduler"
)

// A refusal is an error with a status code of its own.
type refusal struct {
	code    int
	message string
}

func (r *refusal) Error() string { return r.message }

func refuse(code int, format string, args ...any) error {
	return &refusal{code, fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) error {
	return refuse(http.StatusBadRequest, format, args...)
}

func statusCode(err error) int {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r.code
	}
	if r, ok := errors.AsType[*access.Error](err); ok {
		return r.Code
	}
	switch {
	case errors.Is(err, scheduler.ErrInvalid):
		return http.StatusBadRequest
	case errors.Is(err, scheduler.ErrNotFound):
		return http.StatusNotFound
	case errors.Is(err, scheduler.ErrConflict):
		return http.StatusConflict
	}
	return http.StatusServiceUnavailable
}

func writeError(w http.ResponseWriter, err error) {
	_ = writeJSON(w, statusCode(err), map[string]string{"error": err.Error()})
}

// writeResult answers with a result, unless there is an error, which it returns.
func writeResult[T any](w http.ResponseWriter, result T, err error) error {
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, result)
}

// writeOK is writeResult for an operation that has none.
func writeOK(w http.ResponseWriter, err error) error {
	return writeResult(w, map[string]bool{"ok": true}, err)
}

func writeJSON[T any](w http.ResponseWriter, code int, answer T) error {
	body, err := json.Marshal(answer)
	if err != nil {
		return refuse(http.StatusInternalServerError, "encoding the answer: %v", err)
	}
	writeHeader(w, code, "application/json")
	// The write fails only if the client has left.
	_, _ = w.Write(append(body, '\n'))
	return nil
}

func writeHeader(w http.ResponseWriter, code int, contentType string) {
	access.SetHeaders(w.Header(), code)
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(code)
}

// orEmpty makes an empty list [] in JSON, never null.
func orEmpty[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}
