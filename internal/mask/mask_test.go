package mask

import (
	"io"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestHide(t *testing.T) {
	secrets := Of([]string{"hunter2\n", "", " ", "ter22", "{\n  first line\r\n  second line\n}"})
	for text, want := range map[string]string{
		"a hunter2 b hunter2":                 "a *** b ***",
		"hunter22!":                           "***!",
		"hunter and hunt":                     "hunter and hunt",
		"{\n  first line\r\n  second line\n}": "***",
		"{ second line, first line }":         "{ ***, *** }",
	} {
		if got := secrets.Hide(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestOnlyAPossibleStartIsHeldBack(t *testing.T) {
	var out strings.Builder
	w := Of([]string{"hunter2"}).Writer(&out)
	if _, _ = io.WriteString(w, "working on hun"); out.String() != "working on " {
		t.Errorf("got %q", out.String())
	}
}

func TestAnySplitGivesTheSame(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func(n int) string {
		letters := make([]byte, n)
		for i := range letters {
			letters[i] = "abc"[random.IntN(3)]
		}
		return string(letters)
	}
	for range 20_000 {
		values, text := []string{word(1 + random.IntN(6)), word(2 + random.IntN(4))}, word(random.IntN(30))
		hidden := make([]bool, len(text)+1)
		for i := range len(text) {
			for _, value := range values {
				for k := 0; strings.HasPrefix(text[i:], value) && k < len(value); k++ {
					hidden[1+i+k] = true
				}
			}
		}
		var want, got strings.Builder
		for i := range len(text) {
			if !hidden[1+i] {
				want.WriteByte(text[i])
			} else if !hidden[i] {
				want.WriteString(Stars)
			}
		}

		w := Of(values).Writer(&got)
		for rest := text; rest != ""; {
			n, _ := io.WriteString(w, rest[:min(random.IntN(5), len(rest))])
			rest = rest[n:]
		}
		if w.Flush(); got.String() != want.String() {
			t.Fatalf("%q without %q: got %q, want %q", text, values, got.String(), want.String())
		}
	}
}
