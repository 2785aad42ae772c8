// Package holidays gives a country's public holidays, as the dates of a
// [scheduler.Calendar]. It is apart from package scheduler so that only the
// programs that use it carry its tables, which come from github.com/rickar/cal.
//
// The tables hold rules. They lack the days that a government proclaims year by
// year, and most that follow the moon: add those as dates of your own.
//
// [scheduler.Calendar]: https://pkg.go.dev/github.com/solocron/solocron/scheduler#Calendar
package holidays

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rickar/cal/v2"
)

// These are the years that a schedule can name.
const firstYear, lastYear = 1970, 2199

// Countries returns the codes that [Dates] knows, in order: those of ISO 3166,
// such as US or DE-BY, and ECB for the days on which euro payments are not settled.
func Countries() []string { return slices.Sorted(maps.Keys(countries)) }

// Dates returns a country's holidays from 1970 to 2199, in order and in the form
// 2030-12-25. A holiday that is observed on another day gives both dates.
func Dates(country string) ([]string, error) {
	rules, known := countries[strings.ToUpper(country)]
	if !known {
		return nil, unknown(country)
	}
	var dates []string
	for _, rule := range rules {
		rule := inUTC(*rule)
		// New Year's Day can be observed in the year before.
		for year := firstYear; year <= lastYear+1; year++ {
			actual, observed := rule.Calc(year)
			for _, date := range []time.Time{actual, observed} {
				if date.Year() >= firstYear && date.Year() <= lastYear {
					dates = append(dates, date.Format(time.DateOnly))
				}
			}
		}
	}
	slices.Sort(dates)
	return slices.Compact(dates), nil
}

// inUTC keeps the host's zone out of a rule. The library gives local midnights, and
// where daylight saving skips one, it gives the last hour of the day before.
func inUTC(rule cal.Holiday) cal.Holiday {
	if local := rule.Func; local != nil {
		rule.Func = func(h *cal.Holiday, year int) time.Time {
			y, month, day := local(h, year).Add(2 * time.Hour).Date()
			return time.Date(y, month, day, 0, 0, 0, 0, time.UTC)
		}
	}
	return rule
}

// unknown lists the regions of a country that has some, or else the countries.
func unknown(code string) error {
	wanted, _, _ := strings.Cut(strings.ToUpper(code), "-")
	var regions, all []string
	for _, known := range Countries() {
		country, _, _ := strings.Cut(known, "-")
		if all = append(all, country); country == wanted {
			regions = append(regions, known)
		}
	}
	if regions == nil {
		regions = slices.Compact(all)
	}
	return fmt.Errorf("no holidays are known for %.40q: use one of %s", code, strings.Join(regions, ", "))
}
