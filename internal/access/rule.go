package access

import (
	"path"
	"slices"
	"strings"
)

// An Action is a kind of right. Its text is that of a web.Action.
type Action string

// The actions. None implies another.
const (
	Read     Action = "read"
	Run      Action = "run"
	Control  Action = "control"
	Schedule Action = "schedule"
)

// Actions returns them all.
func Actions() []Action { return []Action{Read, Run, Control, Schedule} }

// A Rule gives rights to a token, a group or a person. It has one of Token, Group and Email.
type Rule struct {
	// Name is that of the token.
	Name  string
	Token string
	Group string
	Email string

	Allow []Action
	// Jobs holds patterns for path.Match. With none, the rule is for every job, and for the cluster.
	Jobs []string
}

// TokenRules returns the rules that http.token and http.read_token stand for.
func TokenRules(token, readToken string) []Rule {
	rules := []Rule{
		{Name: "http.token", Token: token, Allow: Actions()},
		{Name: "http.read_token", Token: readToken, Allow: []Action{Read}},
	}
	return slices.DeleteFunc(rules, func(r Rule) bool { return r.Token == "" })
}

// secret returns the token without the newline that a file may give it, which no header can carry.
func (r Rule) secret() string { return strings.TrimSpace(r.Token) }

func (r Rule) covers(job string) bool {
	return len(r.Jobs) == 0 || job != "" && slices.ContainsFunc(r.Jobs, func(pattern string) bool { return Matches(pattern, job) })
}

// Matches reports whether a pattern of a rule has a job. A bad pattern has none.
func Matches(pattern, job string) bool {
	matched, _ := path.Match(pattern, job)
	return matched
}

// A Caller is whoever made a request, with the rules that were in force for them then.
type Caller struct {
	// Name is that of a token or a person.
	Name string
	// LoggedIn says that the caller is known by the dashboard's cookie.
	LoggedIn bool

	rules []Rule
}

// May reports whether the caller may act on a job or, if that is empty, on the cluster.
func (c *Caller) May(action Action, job string) bool {
	return slices.ContainsFunc(c.rules, func(r Rule) bool { return slices.Contains(r.Allow, action) && r.covers(job) })
}

// ReadOnly reports whether the caller may change nothing at all.
func (c *Caller) ReadOnly() bool {
	return !slices.ContainsFunc(c.rules, func(r Rule) bool {
		return slices.ContainsFunc(r.Allow, func(a Action) bool { return a != Read })
	})
}
