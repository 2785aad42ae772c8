package schedule

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func mustParse(tb testing.TB, expr, zoneName string) *Schedule {
	tb.Helper()
	zone, err := LoadZone(zoneName)
	if err != nil {
		tb.Fatal(err)
	}
	s, err := Parse(expr, zone, "backup")
	if err != nil {
		tb.Fatalf("Parse(%q): %v", expr, err)
	}
	return s
}

func mustTime(tb testing.TB, text string) time.Time {
	tb.Helper()
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		tb.Fatal(err)
	}
	return t
}

func TestNext(t *testing.T) {
	const berlin = "Europe/Berlin"
	for _, tc := range []struct{ name, expr, zone, from, want string }{
		{"strictly after", "10 4 * * *", "", "2027-05-01T04:10:00Z", "2027-05-02T04:10:00Z"},
		{"a fraction before", "10 4 * * *", "", "2027-05-01T04:09:59.999Z", "2027-05-01T04:10:00Z"},
		{"seconds first", "*/25 0 0 * * *", "", "2027-05-01T00:00:30Z", "2027-05-01T00:00:50Z 2027-05-02T00:00:00Z"},
		{"step from a value", "50/4 3 * * *", "", "2027-05-01T03:55:00Z", "2027-05-01T03:58:00Z 2027-05-02T03:50:00Z"},
		{"weekend", "0 0 * * SAT-SUN", "", "2027-05-01T00:00:00Z", "2027-05-02T00:00:00Z 2027-05-08T00:00:00Z"},
		{"from Sunday as 7", "0 0 * * 7-1", "", "2027-05-01T00:00:00Z", "2027-05-02T00:00:00Z 2027-05-03T00:00:00Z 2027-05-09T00:00:00Z"},
		{"long names", "0 0 ? june tues", "", "2027-05-01T00:00:00Z", "2027-06-01T00:00:00Z"},
		{"day or weekday", "0 0 4 * THU", "", "2027-05-01T00:00:00Z", "2027-05-04T00:00:00Z 2027-05-06T00:00:00Z"},
		{"starred day and weekday", "0 0 */2 * THU", "", "2027-05-01T00:00:00Z", "2027-05-13T00:00:00Z 2027-05-27T00:00:00Z"},
		{"last day", "0 0 L * *", "", "2028-02-01T00:00:00Z", "2028-02-29T00:00:00Z 2028-03-31T00:00:00Z"},
		{"last weekday", "0 0 LW * *", "", "2027-01-01T00:00:00Z", "2027-01-29T00:00:00Z 2027-02-26T00:00:00Z 2027-03-31T00:00:00Z"},
		{"before the last day", "0 0 L-2 * *", "", "2028-02-01T00:00:00Z", "2028-02-27T00:00:00Z 2028-03-29T00:00:00Z"},
		{"before the first day", "0 0 L-30 * *", "", "2027-01-02T00:00:00Z", "2027-03-01T00:00:00Z 2027-05-01T00:00:00Z"},
		{"nearest weekday", "0 0 15W * *", "", "2027-05-01T00:00:00Z", "2027-05-14T00:00:00Z 2027-06-15T00:00:00Z 2027-07-15T00:00:00Z 2027-08-16T00:00:00Z"},
		{"hours that wrap", "0 23-3/2 * * *", "", "2027-05-01T12:00:00Z", "2027-05-01T23:00:00Z 2027-05-02T01:00:00Z 2027-05-02T03:00:00Z 2027-05-02T23:00:00Z"},
		{"weekdays that wrap", "0 0 * * FRI-TUE/2", "", "2027-05-01T00:00:00Z", "2027-05-02T00:00:00Z 2027-05-04T00:00:00Z 2027-05-07T00:00:00Z"},
		{"months that wrap", "0 0 1 DEC-JAN *", "", "2027-05-01T00:00:00Z", "2027-12-01T00:00:00Z 2028-01-01T00:00:00Z 2028-12-01T00:00:00Z"},
		{"years", "0 0 3 29 12 * 2150,2030", berlin, "2027-05-01T00:00:00Z", "2030-12-29T03:00:00+01:00 2150-12-29T03:00:00+01:00 0001-01-01T00:00:00Z"},
		{"a year's end in the west", "0 0 23 L 12 ? 2030", "Pacific/Honolulu", "2031-01-01T00:00:00Z", "2030-12-31T23:00:00-10:00 0001-01-01T00:00:00Z"},
		{"every year", "0 0 0 1 1 * *", "", "2199-05-01T00:00:00Z", "2200-01-01T00:00:00Z"},
		{"each minute", "@minutely", "", "2027-05-01T00:00:00Z", "2027-05-01T00:01:00Z 2027-05-01T00:02:00Z"},
		{"counted weekdays", "0 0 * * MON#2,FRIL", "", "2027-05-01T00:00:00Z", "2027-05-10T00:00:00Z 2027-05-28T00:00:00Z"},
		{"2100 is no leap year", "0 0 29 2 *", "", "2096-03-01T00:00:00Z", "2104-02-29T00:00:00Z"},
		{"the rarest date", "0 0 * 2 SUN#5", "", "2088-03-01T00:00:00Z", "2128-02-29T00:00:00Z"},
		{"descriptor", "@WEEKLY", "", "2027-05-01T00:00:00Z", "2027-05-02T00:00:00Z"},
		{"interval from the epoch", "@every 7s", "", "1969-12-31T23:59:50Z", "1969-12-31T23:59:53Z 1970-01-01T00:00:00Z 1970-01-01T00:00:07Z"},
		{"interval in days", "@every 2d", "Asia/Tokyo", "1970-01-02T00:00:00Z", "1970-01-03T09:00:00+09:00"},
		{"zone prefix", "CRON_TZ=Asia/Kathmandu\t@daily", berlin, "2027-05-01T00:00:00Z", "2027-05-02T00:00:00+05:45"},
		{"AWS's Monday", "cron(0 9 ? * 2 *)", berlin, "2027-05-01T00:00:00Z", "2027-05-03T09:00:00+02:00"},
		{"AWS's rate", "rate(7 minutes)", "", "1970-01-01T00:00:00Z", "1970-01-01T00:07:00Z"},
		{"systemd's date and weekday", "OnCalendar=Fri *-*-13 9:00 Asia/Tokyo", berlin, "2027-05-01T00:00:00Z", "2027-08-13T09:00:00+09:00"},

		{"AWS's in a gap", "cron(10 2 * * ? *)", berlin, "2027-03-28T00:00:00Z", "2027-03-28T03:00:00+02:00"},
		{"systemd's in a gap", "OnCalendar=02:10", berlin, "2027-03-28T00:00:00Z", "2027-03-28T03:00:00+02:00"},
		{"systemd's in a fold", "OnCalendar=02:10", berlin, "2027-10-31T00:00:00Z", "2027-10-31T02:10:00+02:00 2027-11-01T02:10:00+01:00"},
		{"systemd's starred in a fold", "OnCalendar=*:10", berlin, "2027-10-31T00:00:00Z", "2027-10-31T02:10:00+02:00 2027-10-31T02:10:00+01:00"},
		{"fixed in a gap", "10,40 2 * * *", berlin, "2027-03-28T00:00:00Z", "2027-03-28T03:00:00+02:00 2027-03-29T02:10:00+02:00"},
		{"fixed in a gap, from its eve", "10 2 * * *", berlin, "2027-03-28T00:59:59Z", "2027-03-28T03:00:00+02:00"},
		{"fixed in a gap and at its end", "0 2,3 * * *", berlin, "2027-03-28T00:00:00Z", "2027-03-28T03:00:00+02:00 2027-03-29T02:00:00+02:00"},
		{"wrapped in a gap", "30 23-2 * * *", berlin, "2027-03-28T00:45:00Z", "2027-03-28T03:00:00+02:00 2027-03-28T23:30:00+02:00"},
		{"chosen in a gap", "H 2~2 * * *", berlin, "2027-03-28T00:00:00Z", "2027-03-28T03:00:00+02:00"},
		{"a year's one tick in a fold", "0 10 2 31 10 ? 2027", berlin, "2027-01-01T00:00:00Z", "2027-10-31T02:10:00+02:00 0001-01-01T00:00:00Z"},
		{"starred in a gap", "*/30 2 * * *", berlin, "2027-03-28T00:00:00Z", "2027-03-29T02:00:00+02:00"},
		{"fixed in a fold", "10 2 * * *", berlin, "2027-10-31T00:00:00Z", "2027-10-31T02:10:00+02:00 2027-11-01T02:10:00+01:00"},
		{"fixed, from a fold's second pass", "10 2 * * *", berlin, "2027-10-31T02:05:00+01:00", "2027-11-01T02:10:00+01:00"},
		{"starred in a fold", "10 * * * *", berlin, "2027-10-31T00:00:00Z", "2027-10-31T02:10:00+02:00 2027-10-31T02:10:00+01:00"},
		{"gap at midnight", "0 0 * * SUN", "America/Santiago", "2023-09-01T00:00:00Z", "2023-09-03T01:00:00-03:00 2023-09-10T00:00:00-03:00"},
		{"a whole day skipped", "0 9 * * *", "Pacific/Apia", "2011-12-29T10:00:00-10:00", "2011-12-31T00:00:00+14:00 2011-12-31T09:00:00+14:00"},
		{"last day of a distant leap year", "0 12 * * *", berlin, "2040-12-30T13:00:00+01:00", "2040-12-31T12:00:00+01:00 2041-01-01T12:00:00+01:00"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			s, at := mustParse(t, tc.expr, tc.zone), mustTime(t, tc.from)
			for want := range strings.FieldsSeq(tc.want) {
				at = s.Next(at)
				if got := at.Format(time.RFC3339); got != want {
					t.Fatalf("%s: got %s, want %s", tc.expr, got, want)
				}
			}
		})
	}
}

func TestParseNamesTheCause(t *testing.T) {
	for expr, want := range map[string]string{
		"":                       "found 0",
		"1 2 3 4":                "found 4",
		"0 0 0 1 1 * 2030 1":     "found 8",
		"0 0 0 1 1 * 30":         "year field: 30 is out of the range 1970 to 2199",
		"0 0 0 1 1 * 2031-2030":  "runs backwards",
		"0 0 0 1 1 * H":          "year field",
		"0 0 0 29 2 * 2030":      "no such date",
		"0 3 29 12 * 2030":       `write "0 0 3 29 12 * 2030"`,
		"0 18 ? * MON-FRI *":     `write "0 18 ? * MON-FRI"`,
		"TZ=UTC 0 8 ? * 6L 2030": `write "TZ=UTC 0 0 8 ? * FRIL 2030"`,
		"0 0 9 ? * 2-6 *":        `"0 0 9 ? * MON-FRI *" for their meaning, or "0 0 9 ? * TUE-SAT *"`,
		"0 0 9 ? * 0-7 2030":     `write "0 0 9 ? * SUN-SAT 2030"`,
		"cron(0 12 * * ?)":       "takes 6 fields",
		"cron(0 12 * * * *)":     "needs ? for either",
		"cron(0 12 ? * ? *)":     "needs ? for either",
		"cron(? 12 * * ? *)":     "minute field: in cron(…), ? is only",
		"cron(0 12 ? * 0 *)":     "Sunday is 1",
		"cron(0 0 ? * 3#1,6 *)":  "stands alone",
		"cron(H 12 * * ? *)":     "has no H",
		"cron(0 12 * * ? *) UTC": "must end with )",
		"rate(0 minutes)":        "a number from 1",
		"rate(5 seconds)":        "minutes, hours or days",
		"OnCalendar=":            "needs a value",
		"OnCalendar=dayly":       "nor a shorthand",
		"OnCalendar=*:*/5":       `minute field: cannot read "*/5"`,
		"OnCalendar=Sat..Mon":    "the week begins on Monday",
		"OnCalendar=1:2:3.5":     "a whole second",
		"OnCalendar=02-30":       "no such date",
		"OnCalendar=daily CEST":  `unknown time zone "CEST"`,
		"TZ=UTC":                 "found 0",
		"CRON_TZ= @daily":        "needs a zone",
		"CRON_TZ=Mars @daily":    `unknown time zone "Mars"`,
		"CRON_TZ=Local @daily":   "may differ between replicas",
		"TZ=localtime @daily":    "may differ between replicas",
		", * * * *":              `minute field: "," has a comma`,
		"*-9 * * * *":            `cannot read "*-9"`,
		"3/0 * * * *":            "at least 1",
		"0 24 * * *":             "hour field: 24 is out of the range 0 to 23",
		"0 999 * * *":            "999 is out of the range",
		"0 0 0 * *":              "day field: 0 is out of the range",
		"0 0 32W * *":            "32 is out of the range",
		"0 0 1-5W * *":           "such as L, L-2, LW or 15W",
		"0 0 L-31 * *":           "at most 30",
		"H(5) * * * *":           "such as H, H(1-5)",
		"0~60 * * * *":           "60 is out of the range",
		"0 0 30~31 2 *":          "this job's name picks",
		"0 0 * * MO":             "a name such as MON",
		"0 0 * * L":              "needs a weekday",
		"0 0 * * 2#9":            "must be 1 to 5",
		"0 0 31 2 *":             "leave schedule out",
		"@reboot":                "no meaning in a cluster",
		"@dialy":                 "did you mean @daily?",
		"@sometimes":             "use one of",
		"@daily 5":               "stands alone",
		"@every":                 "one duration",
		"@every 90":              "90s",
		"@every 0s":              "at least 1s",
		"@every 2500ms":          "whole number of seconds",
		strings.Repeat("1", 2e3): "longer than 1024 bytes",

		"CRON_TZ=Europe/Paris */10 2 * MAR SUNL": "daylight saving in Europe/Paris",
	} {
		if _, err := Parse(expr, nil, "backup"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%.40q) = %v, want an error with %q", expr, err, want)
		}
	}
}

func TestLoadZoneShares(t *testing.T) {
	if a, b := mustParse(t, "@daily", "Africa/Cairo"), mustParse(t, "TZ=Africa/Cairo @hourly", ""); a.Zone() != b.Zone() {
		t.Error("one zone was loaded twice")
	}
}

func TestDescribe(t *testing.T) {
	for expr, want := range map[string]string{
		"@every 36h":              "every 1d12h",
		"@hourly":                 "every hour",
		"rate(2 days)":            "every 2d",
		"cron(0 18 ? * 2-6 *)":    "at 18:00 on Monday to Friday",
		"OnCalendar=*:0/15":       "every 15 minutes",
		"OnCalendar=Mon *~2/1":    "at 00:00 on the 2nd-last day and last day of the month if it is Monday",
		"* * * * * *":             "every second",
		"*/10 * * * * *":          "every 10 seconds",
		"*/10 5 * * * *":          "every 10 seconds in minute 5 of every hour",
		"30 * * * * *":            "at second 30 of every minute",
		"*/5 9-17 * * 1-5":        "every 5 minutes in hours 9 to 17 on Monday to Friday",
		"*/25 * * * *":            "at minutes 0, 25 and 50 of every hour",
		"7 */6 * * *":             "at minute 7 in every 6th hour",
		"30 2 * * *":              "at 02:30 every day",
		"59 59 23 * * *":          "at 23:59:59 every day",
		"0 8,18 * * 6,0":          "at 08:00 and 18:00 on Saturday and Sunday",
		"0 0 1,L * *":             "at 00:00 on the 1st and last day of the month",
		"0 18 LW * *":             "at 18:00 on the last weekday of the month",
		"0 0 L-2 * *":             "at 00:00 on the 3rd-last day of the month",
		"0 0 15W * *":             "at 00:00 on the weekday nearest the 15th of the month",
		"0 0 3 29 12 * 2030-2035": "at 03:00 on the 29th in December in 2030 to 2035",
		"0 12 * * ? *":            "at minute 12 of every hour",
		"0 0 9 ? * 2-6":           "at 09:00 on Tuesday to Saturday",
		"0 0 13 * FRI":            "at 00:00 on the 13th of the month and also on Friday",
		"0 0 */15 * MON,WED":      "at 00:00 on the 1st, 16th and 31st of the month if it is Monday or Wednesday",
		"0 0 * JAN-MAR TUE#2":     "at 00:00 on the 2nd Tuesday in January to March",
	} {
		if got := mustParse(t, expr, "").Describe(); got != want {
			t.Errorf("%s: got %q, want %q", expr, got, want)
		}
	}
}

func TestWarnings(t *testing.T) {
	for expr, want := range map[string][]string{
		"*/90 * * * *":        {"write @every 90m"},
		"0 0 * * */14":        {"only one weekday"},
		"* 3 * * *":           {"sixty minutes"},
		"* */6 * * *":         {"sixty minutes"},
		"* 30 2 * * *":        {"first of six fields"},
		"0 0 1-7 * 1":         {"either matches"},
		"0 0 */2 * 1":         {"must both match"},
		"H/90 * * * *":        {"write @every 90m"},
		"0 12 * * ? *":        {`in AWS, with the year last, write "0 12 * * ?"`},
		"0 12 ? * 2 *":        {`write "0 12 ? * MON"`},
		"0 0 9 ? * 2-6":       {`"0 0 9 ? * MON-FRI" for their meaning, or "0 0 9 ? * TUE-SAT" for cron's`},
		"0 0 9 ? * 6#3":       {`"0 0 9 ? * FRI#3" for their meaning`},
		"0 9 ? * 2/2":         {`"0 9 ? * MON/2" for their meaning`},
		"TZ=Etc/GMT+8 @daily": {"is UTC-8"},
		"0 0 9 ? * FRI#3":     nil,
		"0 0 9 ? * 0":         nil,
		"0 0 9 * * 2-6":       nil,
		"0 0 12 * * ?":        nil,
		"0 0 9 * * 2-6 *":     nil,
		"H H H * *":           nil,
		"* * * * *":           nil,
		"*/60 * * * *":        nil,
		"* 9-17 * * *":        nil,
	} {
		if got := mustParse(t, expr, "").Warnings(); !slices.EqualFunc(got, want, strings.Contains) {
			t.Errorf("%s: got %q, want %q", expr, got, want)
		}
	}
}

func TestSet(t *testing.T) {
	from := mustTime(t, "2027-01-01T00:00:00Z")
	if count, last := (Set{}).Span(from, from.Add(time.Hour)); count != 0 || !last.IsZero() || !(Set{}).Next(from).IsZero() {
		t.Error("the empty set has ticks")
	}
	ss := Set{mustParse(t, "*/3 * * * * *", "Europe/Berlin"), mustParse(t, "@every 2s", "")}
	if got := ss.Next(from).Sub(from); got != 2*time.Second {
		t.Errorf("first tick after %v, want 2s", got)
	}
	through := from.AddDate(1, 0, 0)
	if count, last := ss.Span(from, through); count != 365*day*4/6 || !last.Equal(through) {
		t.Errorf("a year has %d ticks up to %v, want four in each six seconds", count, last)
	}
	if count, _ := ss.Span(through, from); count != 0 {
		t.Errorf("a reversed span has %d ticks", count)
	}
}

func BenchmarkParse(b *testing.B) {
	for b.Loop() {
		mustParse(b, "30 2 * * MON-FRI", "Europe/Berlin")
	}
}

func BenchmarkNext(b *testing.B) {
	from := mustTime(b, "2027-05-01T12:00:00Z")
	for _, zone := range []string{"UTC", "Europe/Berlin"} {
		for _, expr := range []string{"* * * * * *", "30 2 * * *", "@yearly"} {
			b.Run(zone+" "+expr, func(b *testing.B) {
				s := mustParse(b, expr, zone)
				for b.Loop() {
					s.Next(from)
				}
			})
		}
	}
}

func BenchmarkSpan(b *testing.B) {
	from := mustTime(b, "2027-05-01T12:00:00Z")
	ss := Set{mustParse(b, "* * * * * *", "Europe/Berlin")}
	for _, d := range []time.Duration{3 * time.Second, 365 * 24 * time.Hour} {
		b.Run(d.String(), func(b *testing.B) {
			for b.Loop() {
				ss.Span(from, from.Add(d))
			}
		})
	}
}
