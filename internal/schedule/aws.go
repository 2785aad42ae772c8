package schedule

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// parseAWS reads cron(…) or rate(…), as Amazon EventBridge does.
func (s *Schedule) parseAWS(text string) error {
	name, rest, _ := strings.Cut(text, "(")
	body, closed := strings.CutSuffix(rest, ")")
	switch {
	case !closed:
		return fmt.Errorf("%s( must end with ), and nothing may follow that", name)
	case name == "rate":
		return s.parseRate(strings.TrimSpace(body))
	}
	return s.parseAWSFields(strings.Fields(body))
}

var ratePattern = regexp.MustCompile(`^0*([1-9]\d{0,5}) (minute|hour|day)s?$`)

func (s *Schedule) parseRate(body string) error {
	parts := ratePattern.FindStringSubmatch(body)
	if parts == nil {
		return errors.New("rate(…) takes a number from 1 to 999999, and minutes, hours or days, as in rate(5 minutes)")
	}
	n, _ := strconv.ParseInt(parts[1], 10, 64)
	return s.parseInterval([]string{fmt.Sprintf("%d%.1s", n, parts[2])})
}

func (s *Schedule) parseAWSFields(words []string) error {
	if len(words) != 6 {
		return fmt.Errorf("cron(…) takes 6 fields (minute hour day month weekday year), but has %d", len(words))
	}
	words = append([]string{"0"}, words...)
	for i, word := range words {
		if strings.Contains(word, "?") && (word != "?" || i != dayField && i != weekdayField) {
			return fmt.Errorf("%s field: in cron(…), ? is only for a whole day or weekday field", fields[i].name)
		}
	}
	weekdays := words[weekdayField]
	switch {
	case (words[dayField] == "?") == (weekdays == "?"):
		return errors.New("cron(…) needs ? for either the day or the weekday, and not for both")
	case strings.Contains(weekdays, "#") && strings.Contains(weekdays, ","):
		return errors.New("weekday field: in cron(…), a term with # stands alone")
	case strings.EqualFold(weekdays, "L"):
		weekdays = "SAT" // Alone, L is the last day of the week.
	}
	if words[weekdayField] = nameWeekdays(weekdays, 1); words[weekdayField] == "" {
		return fmt.Errorf("weekday field: in cron(…), Sunday is 1 and Saturday 7, so %q is out of the range", weekdays)
	}
	if err := s.parseFields(words); err != nil {
		return err
	}
	if s.DependsOnJob() {
		return errors.New("cron(…) has no H or ~: for those, write cron's own fields")
	}
	return nil
}
