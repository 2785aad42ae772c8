package crontab

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	separator = regexp.MustCompile(`&&|\|\||[;|]`)
	// preparation matches the programs that only prepare for a later one, such as
	// cd.
	preparation = regexp.MustCompile(`^(cd|test|\[+|sleep|\.|source|export|set|umask|command|if|!)$`)
	// wrapper matches the words that come before the program that matters.
	wrapper = regexp.MustCompile(`^(env|exec|then|nice|ionice|nohup|sudo|chronic|flock|timeout|(ba|da|z)?sh|(python|php|perl|ruby|node)[\d.]*|` +
		`-.*|\d+[smh]?|\$.*|.*\.lock|)$`)
	// subcommand is strict, since a name is shown widely and an argument may be a secret.
	subcommand = regexp.MustCompile(`^[a-z]+([_:-][a-z]+)*$`)
	notInName  = regexp.MustCompile(`[^\pL\d]+`)
)

// add names a job and keeps it. Lines that differ only in their times become one
// job, so that its name does not depend on which of them comes first.
func (p *parser) add(j *job) error {
	const mostSchedules = 64
	derived, given := jobName(j), j.Name != ""
	j.Name = cmp.Or(j.Name, derived)
	first := p.byName[j.Name]
	repeats := func(expr string) bool { return slices.Contains(first.Schedule, expr) }
	switch twin := p.byCommand[derived]; {
	case first != nil && sameWork(first, j) && len(first.Schedule) < mostSchedules && !slices.ContainsFunc(j.Schedule, repeats):
		p.notef("the command is that of line %d, so they are one job with several schedules; a tick that they share runs once", first.Line)
		first.Schedule = append(first.Schedule, j.Schedule...)
		first.Description = strings.TrimSpace(first.Description + " " + j.Description)
		return nil
	case first != nil && given:
		return fmt.Errorf("line %d has the name %s too: lines can share a name only if they differ in their times alone", first.Line, j.Name)
	case first != nil:
		for p.byName[j.Name] != nil {
			p.copies[derived]++
			j.Name = fmt.Sprintf("%s-%d", derived, p.copies[derived]+1)
		}
		p.notef("line %d has the name that this command gives, so this job is named %s, which changes if that line goes", first.Line, j.Name)
	case twin != nil:
		p.notef("the command is that of line %d, but the name is not, so the two can run at once", twin.Line)
	}
	p.byName[j.Name], p.byCommand[derived] = j, j
	p.jobs = append(p.jobs, j)
	p.size += p.scope.size
	return nil
}

func sameWork(a, b *job) bool {
	return a.Script == b.Script && a.Stdin == b.Stdin && a.User == b.User && maps.Equal(a.Env, b.Env)
}

// jobName depends only on the job's own command, so edits to other lines leave
// it, and with it the job's lock and history, alone. The hash sets apart
// commands that start alike.
func jobName(j *job) string {
	const longest = 48
	slug := []rune(notInName.ReplaceAllString(strings.Join(program(j.Script), "-"), "-"))
	readable := strings.Trim(string(slug[:min(len(slug), longest)]), "-")
	sum := sha256.Sum256([]byte(j.User + "\n" + j.Script + "\n" + j.Stdin))
	return fmt.Sprintf("%s-%x", cmp.Or(readable, "job"), sum[:3])
}

// program guesses at the command's main program, with up to two subcommands.
func program(command string) []string {
	for _, step := range separator.Split(command, 8) {
		var found []string
		for word := range strings.FieldsSeq(strings.TrimLeft(step, " \t({")) {
			base := path.Base(strings.Trim(word, `"'`))
			if len(found) > 0 {
				if len(found) == 3 || !subcommand.MatchString(word) {
					break
				}
				found = append(found, word)
				continue
			}
			// An assignment's quoted value may run on into the next word.
			if preparation.MatchString(base) || strings.Contains(word, "=") && strings.ContainsAny(word, `"'\(`+"`") {
				break
			}
			if !strings.Contains(word, "=") && !wrapper.MatchString(base) {
				found = append(found, strings.TrimSuffix(base, path.Ext(base)))
			}
		}
		if len(found) > 0 {
			return found
		}
	}
	return nil
}
