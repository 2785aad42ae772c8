// Package placeholder fills each {{NAME}} in a URL or in JSON with text that is
// escaped for its place. A value is never searched for placeholders in its turn.
package placeholder

import (
	"encoding/json"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

var (
	pattern = regexp.MustCompile(`\{\{ *(\w+) *\}\}`)
	// urlParts matches the scheme with the host, the path, and the query.
	urlParts = regexp.MustCompile(`(?s)^((?:[^:/?#]*://)?[^/?#]*)([^?#]*)([^#]*)`)
	// notInPath matches what a path must have escaped.
	notInPath = regexp.MustCompile(`[^-\w.~!$&'()*+,;=:@/%]+`)
)

// Names returns the names of the placeholders in a text.
func Names(text string) (names []string) {
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	return names
}

// InHost reports whether a URL has a placeholder before its path.
func InHost(rawURL string) bool { return pattern.MatchString(urlParts.FindStringSubmatch(rawURL)[1]) }

// FillJSON fills a JSON text, in which a placeholder can only stand inside a string.
func FillJSON(text string, values map[string]string) string {
	return fill(text, values, func(value string) string {
		quoted, _ := json.Marshal(value) // A string always encodes.
		return string(quoted[1 : len(quoted)-1])
	})
}

// FillURL fills the path and the query of a URL.
func FillURL(rawURL string, values map[string]string) (string, error) {
	parts := urlParts.FindStringSubmatch(rawURL)
	segments := strings.Split(parts[2], "/")
	for i, segment := range segments {
		// No escape keeps a server from reading these as a step to another path.
		if segments[i] = fill(segment, values, url.PathEscape); segments[i] != segment && slices.Contains([]string{"", ".", ".."}, segments[i]) {
			return "", errors.New("url: " + strings.Join(Names(segment), " and ") + ` would make a part of the path empty, "." or ".."`)
		}
	}
	// If any of a path lacks its escapes, net/url escapes all of it afresh, and %2F becomes a slash.
	path := notInPath.ReplaceAllStringFunc(strings.Join(segments, "/"), url.PathEscape)
	return parts[1] + path + fill(parts[3], values, url.QueryEscape), nil
}

// fill leaves a placeholder that has no value as it is.
func fill(text string, values map[string]string, escape func(string) string) string {
	return pattern.ReplaceAllStringFunc(text, func(placeholder string) string {
		if value, known := values[strings.Trim(placeholder, "{ }")]; known {
			return escape(value)
		}
		return placeholder
	})
}

// An Error is a placeholder that stands for nothing.
type Error struct{ Name, Reason string }

func (e *Error) Error() string { return "{{" + e.Name + "}} " + e.Reason }
