package importer

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/solocron/solocron/internal/cli/config"
)

// A Kind is a scheduler whose files can be imported.
type Kind string

// The kinds of file.
const (
	Crontab    Kind = "crontab"
	Kubernetes Kind = "kubernetes"
	Systemd    Kind = "systemd"
	Ofelia     Kind = "ofelia"

	// unitPart is a service or a drop-in, which counts only through a timer.
	unitPart Kind = "part of a unit"
)

// kinds lists those that Options.From may name.
var kinds = []Kind{Crontab, Kubernetes, Systemd, Ofelia}

var (
	unitPartPath = regexp.MustCompile(`\.service$|\b(timer|service)\.d/[^/]+\.conf$`)
	// spoolPath matches a user's crontab where Linux and the BSDs keep it, and in a copy of that folder.
	spoolPath = regexp.MustCompile(`/(?:crontabs|spool/cron|cron/tabs)/(\w[\w.-]*)$`)
	// crontabName matches a file that is a crontab even if its first line is wrong.
	crontabName = regexp.MustCompile(`^crontab$|\.cron(tab)?$`)
	// ignoredName matches the names that Debian's cron or cronie passes over in /etc/cron.d.
	ignoredName = regexp.MustCompile(`\.|~$|^#`)
)

// place returns the file's whole path, which tells more than the one that was typed.
func (f file) place() string {
	whole, _ := filepath.Abs(f.path)
	if f.path == "-" {
		return ""
	}
	return filepath.ToSlash(whole)
}

func (f file) inCronD() bool { return filepath.Base(filepath.Dir(f.place())) == "cron.d" }

func (f file) isSystemCrontab() bool {
	if filepath.Base(f.path) != "crontab" {
		return f.inCronD()
	}
	_, err := os.Stat(filepath.Join(filepath.Dir(f.path), "cron.d")) // A copy of /etc may have any name.
	return err == nil || f.inCronD() || strings.HasSuffix(f.place(), "/etc/crontab")
}

func (f file) isIgnoredByCron() bool {
	return !f.named && f.inCronD() && ignoredName.MatchString(filepath.Base(f.path))
}

// owner returns the user whose crontab the file is, or "". A name with an extension is some project's, and no user's.
func (f file) owner() string {
	parts := spoolPath.FindStringSubmatch(f.place())
	if parts == nil || slices.Contains([]string{".cron", ".crontab", ".txt", ".md", ".update"}, filepath.Ext(f.path)) {
		return ""
	}
	return parts[1]
}

// kindByPath returns the kind that the file's path demands, or "".
func (f file) kindByPath() Kind {
	switch {
	case strings.HasSuffix(f.path, ".timer"):
		return Systemd
	case f.irregular:
		return ""
	case unitPartPath.MatchString(f.place()):
		return unitPart
	case f.isSystemCrontab() || f.owner() != "":
		return Crontab
	}
	return ""
}

var (
	assignment   = regexp.MustCompile(`^["']?[\w.-]+["']?\s*=`)
	crontabLine  = regexp.MustCompile(`^-?(@\w+|[\d*~H]\S*\s+[\d*~H]\S*(\s+\S+){3})\s+\S`)
	timerHeading = regexp.MustCompile(`(?m)^[ \t]*\[Timer\]`)
	jobHeading   = regexp.MustCompile(`(?mi)^[ \t]*\[\s*job-`)
	iniStart     = regexp.MustCompile(`^(\s|[#;].*\n)*\[`)
	cronJobKind  = regexp.MustCompile(`kind["']?\s*:\s*["']?CronJob`)
	batchAPI     = regexp.MustCompile(`apiVersion["']?\s*:\s*["']?batch/`)
)

// kindOf tells the kind from the file's text, or returns "". A file that was only found in
// a folder needs more proof, since a manual or a script can quote any of these.
func (f file) kindOf(text string) Kind {
	isData := slices.Contains([]string{"", ".yaml", ".yml", ".json", ".ini", ".conf", ".cfg"}, strings.ToLower(filepath.Ext(f.path)))
	switch {
	case looksLikeCrontab(text), crontabName.MatchString(filepath.Base(f.path)) && !strings.HasPrefix(text, "#!") && !strings.Contains(text, "\x00"):
		return Crontab
	case !f.named && (!isData || strings.HasPrefix(text, "#!") || strings.Contains(text, "\x00")):
		return ""
	case strings.Contains(text, "CronJob") && cronJobKind.MatchString(text),
		strings.Contains(text, "jobTemplate") && batchAPI.MatchString(text): // Its kind may be misspelt.
		return Kubernetes
	case strings.Contains(text, "ofelia.job-") && strings.Contains(text, "services"):
		return Ofelia
	case isINI(text) && jobHeading.MatchString(text):
		return Ofelia
	case !f.named:
		return ""
	case timerHeading.MatchString(text):
		return Systemd
	case strings.Contains(text, "apiVersion"):
		return Kubernetes
	case strings.Contains(text, "services:"), strings.Contains(text, "[global]"):
		return Ofelia
	}
	return ""
}

// jobMarks are texts that a file of each kind has once for each job.
var jobMarks = map[Kind][]string{Kubernetes: {" jobTemplate:", `"jobTemplate":`}, Ofelia: {"[job-", ".schedule"}}

// hasTooManyJobs takes a moment, where to parse such a file takes a minute and gigabytes.
func hasTooManyJobs(kind Kind, text string) bool {
	return slices.ContainsFunc(jobMarks[kind], func(mark string) bool { return strings.Count(text, mark) > config.MaxJobs })
}

func isINI(text string) bool { return iniStart.MatchString(text) }

// looksLikeCrontab judges by the first line that is neither a comment nor a variable.
func looksLikeCrontab(text string) bool {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' && !assignment.MatchString(line) {
			return crontabLine.MatchString(line)
		}
	}
	return false
}
