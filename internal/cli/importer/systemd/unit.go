package systemd

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/solocron/solocron/internal/cli/importer/draft"
)

// A setting is one KEY=value of a unit.
type setting struct {
	draft.Place
	section, key, value string
}

// A unit is a unit file and its drop-ins. A reader takes out the settings that it deals with.
type unit struct {
	name string
	// id is a service's folder and name, and so is the same for all timers that start it.
	id string
	// pasted says that the unit comes from a text such as systemctl cat prints, so its name is only a guess.
	pasted   bool
	settings []setting
	// faults say what could not be read.
	faults []draft.Note
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// parse adds a file's settings, by the rules of systemd.syntax(7).
func (u *unit) parse(file, text string) {
	var section string
	var pending strings.Builder
	at, number := draft.Place{File: file}, 0
	for line := range strings.Lines(lineEnds.Replace(text) + "\n\n") {
		number++
		line = strings.TrimSuffix(line, "\n")
		if trimmed := strings.TrimSpace(line); strings.HasPrefix(trimmed, "#") || strings.HasPrefix(trimmed, ";") {
			continue
		}
		if pending.Len() == 0 {
			at.Line = number
		}
		if backslashes := len(line) - len(strings.TrimRight(line, `\`)); backslashes%2 == 1 {
			pending.WriteString(line[:len(line)-1] + " ")
			continue
		}
		line = strings.TrimSpace(pending.String() + line)
		pending.Reset()
		switch key, value, ok := strings.Cut(line, "="); {
		case line == "":
		case line[0] == '[' && line[len(line)-1] == ']':
			section = line[1 : len(line)-1]
		case !utf8.ValidString(line):
			u.faults = append(u.faults, at.Notef("the line is not UTF-8 text"))
		case !ok || section == "":
			u.faults = append(u.faults, at.Notef("the line is not KEY=value in a section"))
		default:
			u.settings = append(u.settings, setting{at, section, strings.TrimSpace(key), strings.TrimSpace(value)})
		}
	}
}

// all takes the settings with any of the keys. An empty value undoes those before it.
func (u *unit) all(section string, keys ...string) (found []setting) {
	u.settings = slices.DeleteFunc(u.settings, func(s setting) bool {
		if s.section != section || !slices.Contains(keys, s.key) {
			return false
		}
		if found = append(found, s); s.value == "" {
			found = nil
		}
		return true
	})
	return found
}

// last takes a setting that has one value. If the unit lacks it, the value is empty.
func (u *unit) last(section string, keys ...string) setting {
	if found := u.all(section, keys...); len(found) > 0 {
		return found[len(found)-1]
	}
	return setting{}
}

func (s setting) isTrue() bool {
	return slices.Contains([]string{"1", "yes", "y", "true", "t", "on"}, strings.ToLower(s.value))
}

func (s setting) isFalse() bool {
	return slices.Contains([]string{"0", "no", "n", "false", "f", "off"}, strings.ToLower(s.value))
}

// nameParts takes apart a unit's name, such as dump@shop.timer. A template has an @ and no instance.
func nameParts(name string) (prefix, instance, suffix string, templated bool) {
	dot := strings.LastIndex(name, ".")
	prefix, instance, templated = strings.Cut(name[:dot], "@")
	return prefix, instance, name[dot:], templated
}
