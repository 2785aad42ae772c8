package access

import (
	"slices"
	"strconv"
	"strings"
)

// Version changes with each Set. A nil Guard has none.
func (g *Guard) Version() string {
	if g == nil {
		return ""
	}
	return strconv.FormatInt(g.version.Load(), 10)
}

// Grants describes the rights of each token, group and person, under names such as
// "group ops". It has nothing of the tokens themselves. A nil Guard grants nothing.
func (g *Guard) Grants() map[string]string {
	grants := map[string]string{}
	if g == nil {
		return grants
	}
	rights := map[string][]string{}
	for _, rule := range g.policy.Load().Rules {
		rights[rule.subject()] = append(rights[rule.subject()], rule.rights())
	}
	for subject, list := range rights {
		slices.Sort(list)
		grants[subject] = strings.Join(list, "; ")
	}
	return grants
}

func (r Rule) subject() string {
	switch {
	case r.Group != "":
		return "group " + r.Group
	case r.Email != "":
		return "email " + r.Email
	}
	return "token " + r.Name
}

func (r Rule) rights() string {
	allowed := make([]string, len(r.Allow))
	for i, action := range r.Allow {
		allowed[i] = string(action)
	}
	over := "the cluster"
	if len(r.Jobs) > 0 {
		over = strings.Join(r.Jobs, ", ")
	}
	return strings.Join(allowed, ", ") + " over " + over
}
