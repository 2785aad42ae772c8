package config

import (
	"cmp"
	"errors"
	"fmt"
	"net/mail"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/solocron/solocron/internal/access"
	"github.com/solocron/solocron/internal/cli/oidc"
	"github.com/solocron/solocron/scheduler"
)

// minToken is the length below which a token is worth guessing at.
const minToken = 16

var (
	ruleKeys = object(
		key("name", "What to call the token.", required("a name", notBlank), func(r *access.Rule) *string { return &r.Name }),
		key("token", "A bearer token.", required("a token", notBlank), func(r *access.Rule) *string { return &r.Token }),
		key("group", "A group of people, as the issuer of http.oidc names it.", required("a group", notBlank), func(r *access.Rule) *string { return &r.Group }),
		key("email", "One person's address, as the issuer of http.oidc has it.", required("a mail address", checkEmail), func(r *access.Rule) *string { return &r.Email }),
		key("allow", "The rights. None implies another.", listOf(oneOf(access.Actions()...)), func(r *access.Rule) *[]access.Action { return &r.Allow }),
		key("jobs", "Names of jobs, in which * stands for any text. Default: every job, and the cluster itself.", listOf(required("a pattern", checkJobPattern)), func(r *access.Rule) *[]string { return &r.Jobs }),
	)

	ruleKind = kind[access.Rule]{withOneOf(ruleKeys.schema, "token", "group", "email"), readRule, ruleKeys.show}

	oidcKeys = object(
		key("issuer", "The issuer's URL, exactly as its tokens give it.", required("an https:// URL", checkIssuer), func(o *oidc.Options) *string { return &o.Issuer }),
		key("client_id", "The id of solocron at the issuer.", required("an id", notBlank), func(o *oidc.Options) *string { return &o.ClientID }),
		key("client_secret", "Its secret, which also signs people's logins.", required("a secret", notBlank), func(o *oidc.Options) *string { return &o.ClientSecret }),
		key("groups_claim", "The claim that lists a person's groups. Default: groups.", text, func(o *oidc.Options) *string { return &o.GroupsClaim }),
	)

	oidcKind = kind[oidc.Options]{oidcKeys.schema, func(d *decoder, n *yaml.Node, into *oidc.Options) {
		before := len(d.problems)
		if oidcKeys.read(d, n, into); isNull(n) {
			return
		}
		into.GroupsClaim = cmp.Or(into.GroupsClaim, "groups")
		if len(d.problems) == before && len(present(n, "issuer", "client_id", "client_secret")) < 3 {
			d.errorf(n, "needs issuer, client_id and client_secret")
		}
	}, oidcKeys.show}
)

func notBlank(s string) error {
	if strings.TrimSpace(s) == "" {
		return errors.New("is empty")
	}
	return nil
}

func checkEmail(s string) error {
	if address, err := mail.ParseAddress(s); err != nil || address.Address != s || strings.HasPrefix(s, "*@") {
		return fmt.Errorf("%q is not one mail address; for many people, use a group", s)
	}
	return nil
}

func checkJobPattern(pattern string) error {
	if _, err := path.Match(pattern, ""); err != nil || pattern == "" || strings.ContainsAny(pattern, " ,/") {
		return fmt.Errorf("%q is not a job's name, or a pattern such as \"billing.*\"", pattern)
	}
	if job, _, isInstance := strings.Cut(pattern, "@"); isInstance {
		return fmt.Errorf("a right is over a job with all its instances: write %q", job)
	}
	return nil
}

func checkIssuer(s string) error {
	u, err := url.Parse(s)
	if err != nil || u.Host == "" || u.User != nil || strings.ContainsAny(s, "?#") || u.Scheme != "https" && u.Scheme != "http" {
		return errors.New("must be a URL with no login or query, such as https://id.example.com")
	}
	if ip, _ := netip.ParseAddr(u.Hostname()); u.Scheme == "http" && !ip.IsLoopback() && u.Hostname() != "localhost" {
		return errors.New("must be https://, since whoever can forge the issuer's keys can log in as anyone")
	}
	if strings.HasSuffix(s, "/.well-known/openid-configuration") {
		return errors.New("leave out /.well-known/openid-configuration")
	}
	return nil
}

func readRule(d *decoder, n *yaml.Node, into *access.Rule) {
	before := len(d.problems)
	if ruleKeys.read(d, n, into); len(d.problems) > before {
		return
	}
	switch token, name := lookup(n, "token"), lookup(n, "name"); {
	case len(present(n, "token", "group", "email")) != 1:
		d.errorf(n, "a rule needs exactly one of token, group and email")
	case token != nil && name == nil:
		d.errorf(n, "a token needs a name")
	case len(into.Allow) == 0:
		d.errorf(n, "a rule needs allow, such as [read, run]")
	case into.Jobs != nil && len(into.Jobs) == 0:
		d.errorf(lookup(n, "jobs"), "jobs is empty: list some, or leave it out for every job")
	case into.Token != "" && len(into.Token) < minToken:
		d.warnf(token, "a token of under %d characters can be guessed: make one with openssl rand -hex 32", minToken)
	}
}

// checkAccess compares the rules with each other and with the rest of the settings.
func (d *decoder) checkAccess(root *yaml.Node, s Settings) {
	issuer, rules := lookup(lookup(root, "http"), "oidc"), lookup(root, "access")
	at := d.at("access")
	names, people := map[string]string{}, false
	for _, rule := range access.TokenRules(s.HTTP.Token, s.HTTP.ReadToken) {
		names[rule.Token] = rule.Name
	}
	for i, rule := range s.Access {
		n := elements(rules)[i]
		forPeople := len(present(n, "group", "email")) > 0
		if people = people || forPeople; forPeople && isNull(issuer) {
			at.errorf(n, "a rule for people needs http.oidc, by which they log in")
		}
		if name, taken := names[rule.Token]; rule.Token != "" && taken && name != rule.Name {
			at.errorf(n, "this token is that of an earlier rule, or of http, under another name")
		}
		names[rule.Token] = rule.Name
	}
	if at.keys = []string{"http", "oidc"}; !isNull(issuer) && !people {
		at.warnf(issuer, "nobody can log in until a rule under access has a group or an email")
	}
}

// warnOfIdlePatterns finds the patterns that match no job, as a misspelt one does.
func (d *decoder) warnOfIdlePatterns(root *yaml.Node) {
	at := d.at("access", "jobs")
	for i, rule := range d.config.Access {
		for k, pattern := range rule.Jobs {
			n := elements(lookup(elements(lookup(root, "access"))[i], "jobs"))[k]
			if !hasVariable(n) && !slices.ContainsFunc(d.config.Jobs, func(j scheduler.Job) bool { return access.Matches(pattern, j.Name) }) {
				at.warnf(n, "%q matches no job of this config", pattern)
			}
		}
	}
}
