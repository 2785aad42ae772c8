package duration

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"0s": 0, "90s": 90 * time.Second, "1.5d": 36 * time.Hour, "2d12h30m": 60*time.Hour + 30*time.Minute, "250ms": 250 * time.Millisecond,
	} {
		if got, err := Parse(text); got != want || err != nil {
			t.Errorf("Parse(%q) = %v, %v; want %v", text, got, err, want)
		}
	}
	for text, want := range map[string]string{
		"30": "write 30s", "0": "write 0s", "-1s": "negative", "": "not a duration", "5 min": "not a duration",
		"1d5": "not a duration", "1d-5h": "not a duration", "1d0": "not a duration", "200000d": "not a duration",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%q) fails with %v, want %q", text, err, want)
		}
	}
}

func TestFormat(t *testing.T) {
	for d, want := range map[time.Duration]string{
		0: "0s", time.Hour: "1h", 36 * time.Hour: "1d12h", -90 * time.Second: "-1m30s", time.Hour + 1500*time.Millisecond: "1h1.5s",
	} {
		if got := Format(d); got != want {
			t.Errorf("Format(%v) = %q, want %q", d, got, want)
		}
	}
}

func TestParseReadsWhatFormatWrites(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 10_000 {
		d := time.Duration(random.Int64() >> random.IntN(63))
		if got, err := Parse(Format(d)); got != d || err != nil {
			t.Fatalf("Parse(%q) = %d, %v; want %d", Format(d), got, err, d)
		}
	}
}
