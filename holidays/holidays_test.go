package holidays

import (
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/rickar/cal/v2"
)

func datesOf(t *testing.T, country string) []string {
	t.Helper()
	dates, err := Dates(country)
	if err != nil {
		t.Fatal(err)
	}
	return dates
}

// The dates are those that the Office of Personnel Management gives for 2021, with the days that they stand in for.
func TestObservedDays(t *testing.T) {
	got := slices.DeleteFunc(datesOf(t, "us"), func(date string) bool { return !strings.HasPrefix(date, "2021") })
	want := "01-01 01-18 02-15 05-31 06-18 06-19 07-04 07-05 09-06 10-11 11-11 11-25 12-24 12-25 12-31"
	if got := strings.ReplaceAll(strings.Join(got, " "), "2021-", ""); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTheHostsZoneChangesNoDate(t *testing.T) {
	defer func(host *time.Location) { cal.DefaultLoc = host }(cal.DefaultLoc)
	for _, country := range Countries() {
		cal.DefaultLoc = time.UTC
		want := datesOf(t, country)
		for _, name := range []string{"America/Havana", "Asia/Beirut", "America/Asuncion"} { // Their clocks skip midnight.
			var err error
			if cal.DefaultLoc, err = time.LoadLocation(name); err != nil {
				t.Fatal(err)
			}
			if !slices.Equal(datesOf(t, country), want) {
				t.Errorf("%s has other holidays on a host in %s", country, name)
			}
		}
	}
}

func TestUnknownCountry(t *testing.T) {
	for country, want := range map[string]string{"UK": "FR, GB, GR", "AU": "one of AU-ACT, AU-NSW", "DE-XX": "one of DE, DE-BB"} {
		if _, err := Dates(country); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: the error is %v", country, err)
		}
	}
}
