package jsonl

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func read(t *testing.T, text string) string {
	var lines []string
	for line, err := range Read(strings.NewReader(text), 1024) {
		if err != nil {
			t.Fatal(err)
		} else if line.Fault != nil {
			line.Object = []byte(line.Fault.Error()[:24])
		}
		lines = append(lines, fmt.Sprintf("%d %s", line.Number, line.Object))
	}
	return strings.Join(lines, "; ")
}

func TestAFileReadsTheSameHoweverItIsSaved(t *testing.T) {
	const clean = "{\"a\":\"é\"}\n\n{}\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, text := range []string{clean, "\ufeff" + clean, utf16, strings.ReplaceAll(clean, "\n", " \r\n"), strings.TrimSpace(clean), clean + "\n\t\n"} {
		if got := read(t, text); got != `1 {"a":"é"}; 3 {}` {
			t.Errorf("%q gives %s", text, got)
		}
	}
}

func TestABadLineIsNamedAndTheRestFollow(t *testing.T) {
	text := strings.Join([]string{`{"a":"` + strings.Repeat("x", 5000) + `"}`, "{\"a\":\"\xe9\"}", "[{}]", `{"a":`, "a,b", "{}\r{}", "{}"}, "\n")
	const want = "1 the line is over 1 KiB: ; 2 the line is not UTF-8: s; 3 the line starts a JSON l; 4 the line is not one whol; " +
		"5 the line is not a JSON o; 6 its lines end in a carri; 7 {}"
	if got := read(t, text); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
