package systemd

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A word is a part of a value, as it is written and with its quotes and escapes undone.
type word struct{ raw, text string }

// words parts a value by the rules of systemd.syntax(7).
func (c *conversion) words(s setting) (words []word) {
	for rest := s.value; rest != ""; rest = strings.TrimLeft(rest, " \t\n") {
		w, closed := cutWord(rest)
		if !closed {
			c.Disablef(s.Place, "%s has a quote that is not closed", s.key)
		}
		if !utf8.ValidString(w.text) {
			c.Disablef(s.Place, "%s has an escape that gives no UTF-8 text", s.key)
			w.text = strings.ToValidUTF8(w.text, "?")
		}
		if rest = rest[len(w.raw):]; w.raw != "" {
			words = append(words, w)
		}
	}
	return words
}

// cutWord returns the word with which a text begins.
func cutWord(text string) (w word, closed bool) {
	var out []byte
	var quote byte
	rest := text
	for rest != "" && (quote != 0 || !strings.ContainsAny(rest[:1], " \t\n")) {
		n := 1
		switch b := rest[0]; {
		case b == '\\':
			out, n = appendEscape(out, rest)
		case b == quote && quote != 0:
			quote = 0
		case quote == 0 && (b == '"' || b == '\''):
			quote = b
		default:
			out = append(out, b)
		}
		rest = rest[n:]
	}
	if w = (word{text[:len(text)-len(rest)], string(out)}); w.raw == `\;` {
		w.text = ";"
	}
	return w, quote == 0
}

// appendEscape undoes the escape with which a text begins, and returns its length. An unknown one stays as it is.
func appendEscape(out []byte, text string) ([]byte, int) {
	escape := text[:min(len(text), 2)]
	switch escape {
	case `\s`:
		return append(out, ' '), 2
	case `\"`, `\'`:
		return append(out, text[1]), 2
	}
	r, multibyte, rest, err := strconv.UnquoteChar(text, 0)
	switch {
	case err != nil || r == 0:
		return append(out, escape...), len(escape)
	case multibyte:
		return utf8.AppendRune(out, r), len(text) - len(rest)
	}
	return append(out, byte(r)), len(text) - len(rest)
}

// systemSpecifiers have these values in the system's units, and others in a user's.
var systemSpecifiers = map[byte]string{
	't': "/run", 'S': "/var/lib", 'C': "/var/cache", 'L': "/var/log", 'E': "/etc", 'T': "/tmp", 'V': "/var/tmp",
	'h': "/root", 'u': "root", 'U': "0", 'g': "root", 'G': "0",
}

var specifier = regexp.MustCompile(`%[%A-Za-z0-9]`)

// specify fills in specifiers such as %i, and returns one that it has had to leave.
func (c *conversion) specify(u *unit, text string) (result, unknown string) {
	prefix, instance, suffix, templated := nameParts(u.name)
	last := prefix[strings.LastIndex(prefix, "-")+1:]
	values := map[byte]string{
		'%': "%", 'n': u.name, 'N': strings.TrimSuffix(u.name, suffix), 'p': prefix, 'P': unescapeName(prefix), 'j': last, 'J': unescapeName(last),
		'i': instance, 'I': unescapeName(instance), 'f': "/" + strings.TrimPrefix(unescapeName(cmp.Or(instance, prefix)), "/"),
	}
	result = specifier.ReplaceAllStringFunc(text, func(match string) string {
		value, known := values[match[1]]
		switch {
		case templated && instance == "" && strings.ContainsAny(match[1:], "iIf"): // The job is disabled as a template.
		case known && (!u.pasted || match == "%%"):
			return value
		case c.root != "" && systemSpecifiers[match[1]] != "":
			return systemSpecifiers[match[1]]
		default:
			unknown = match
		}
		return match
	})
	return result, unknown
}

// expand fills in the specifiers of a part of a setting, or else disables the job.
func (c *conversion) expand(u *unit, s setting, text string) string {
	text, unknown := c.specify(u, text)
	if unknown != "" {
		c.Disablef(s.Place, "%s has %s, whose value only systemd knows: fill it in", s.key, unknown)
	}
	return text
}

var hexEscape = regexp.MustCompile(`\\x[[:xdigit:]]{2}`)

// unescapeName undoes what systemd-escape does.
func unescapeName(name string) string {
	return strings.ToValidUTF8(hexEscape.ReplaceAllStringFunc(strings.ReplaceAll(name, "-", "/"), func(escape string) string {
		out, _ := appendEscape(nil, escape)
		return string(out)
	}), "?")
}
