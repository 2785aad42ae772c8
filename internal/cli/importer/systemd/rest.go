package systemd

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// incidental matches the keys without which a command does the same work, with the same protections.
	incidental = regexp.MustCompile(`^(Documentation|After|Before|PartOf|DefaultDependencies|RefuseManual\w+|StartLimit\w+|OnFailure|` +
		`AccuracySec|FixedRandomDelay|RandomizedOffsetSec|WakeSystem|RemainAfterElapse|DeferReactivation|` +
		`Nice|IOScheduling\w+|CPUScheduling\w+|CPUWeight|IOWeight|\w+Accounting|Syslog\w+|LogLevelMax|KillMode|RestartSec|SuccessExitStatus|X-.*)$`)
	// switchedOff matches the keys that ask for nothing if they are false.
	switchedOff = regexp.MustCompile(`^(Private|Protect|Restrict)\w+$|^(NoNewPrivileges|DynamicUser|MemoryDenyWriteExecute|LockPersonality|` +
		`RemainAfterExit|Restart|PermissionsStartOnly|OnClockChange|OnTimezoneChange)$`)
	logged = regexp.MustCompile(`^Standard(Output|Error)=(journal|syslog|kmsg|inherit|null)(\+console)?$|^StandardInput=null$|^Restart=on-`)
)

// reviewRest tells of each setting that is left. One that is not known to be harmless disables the job.
func (c *conversion) reviewRest(u *unit) {
	for _, fault := range u.faults[:min(len(u.faults), 10)] {
		c.Disablef(fault.Place, "%s", fault.Text)
	}
	byKey, keys := map[string][]setting{}, []string{}
	for _, s := range u.settings {
		if _, seen := byKey[s.key]; !seen {
			keys = append(keys, s.key)
		}
		if byKey[s.key] = append(byKey[s.key], s); s.value == "" {
			byKey[s.key] = nil
		}
	}
	var dropped, needed []string
	for _, key := range keys {
		switch given := byKey[key]; {
		case len(given) == 0, given[0].section == "Install", switchedOff.MatchString(key) && given[len(given)-1].isFalse():
		case incidental.MatchString(key), strings.HasPrefix(given[0].section, "X-"), logged.MatchString(key + "=" + given[len(given)-1].value),
			slices.Contains([]string{"Wants", "Requires", "BindsTo", "Conflicts"}, key) && !slices.ContainsFunc(given, c.namesOtherWork):
			dropped = append(dropped, key)
		default:
			needed = append(needed, key)
		}
	}
	if len(needed) > 0 {
		c.Disablef(byKey[needed[0]][0].Place, "it would run without these settings of %s: %.1000s", u.name, strings.Join(needed, ", "))
	}
	if len(dropped) > 0 {
		c.Notef(byKey[dropped[0]][0].Place, "these settings of %s are not carried: %.1000s", u.name, strings.Join(dropped, ", "))
	}
}

// namesOtherWork reports whether a dependency is on more than targets and the job's own units.
func (c *conversion) namesOtherWork(s setting) bool {
	return slices.ContainsFunc(strings.Fields(s.value), func(name string) bool {
		return !strings.HasSuffix(name, ".target") && name != c.service.name && name != c.timer.name
	})
}
