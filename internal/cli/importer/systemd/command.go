package systemd

import (
	"regexp"
	"slices"
	"strings"

	"github.com/solocron/solocron/internal/cli/importer/draft"
)

// A command is one command line of a service, by the rules of systemd.service(5).
type command struct {
	// args is the line as it is run if plain is set, and shell is the same for a script.
	args, shell []string
	// plain says that the line has no variable, and that its failure counts.
	plain bool
	// splits says that the shell parts a variable into words.
	splits bool
}

// readCommands gives the job a list if that can say it all, and otherwise a script.
func (c *conversion) readCommands(oneshot bool) {
	var commands []command
	for _, key := range []string{"ExecStartPre", "ExecStart", "ExecStartPost"} {
		for _, s := range c.service.all("Service", key) {
			if key == "ExecStartPost" && !oneshot {
				c.Disablef(s.Place, "the service is not oneshot, so systemd runs ExecStartPost once ExecStart has begun, and here it would wait for that to succeed")
			}
			for words := c.words(s); len(words) > 0; {
				end := slices.IndexFunc(words, func(w word) bool { return w.raw == ";" })
				if end < 0 {
					end = len(words)
				}
				if end > 0 {
					commands = append(commands, c.command(s, words[:end]))
				}
				words = words[min(end+1, len(words)):]
			}
		}
	}
	if len(commands) > 1 {
		if s := c.service.last("Service", "SuccessExitStatus"); s.value != "" {
			c.Disablef(s.Place, "SuccessExitStatus is not carried, so such a status would keep the later commands from running")
		}
	}
	switch {
	case len(commands) == 0:
		c.Args = []string{draft.UnknownProgram}
		c.Disablef(c.Place, "%s has no ExecStart", c.service.name)
	case len(commands) == 1 && commands[0].plain && c.Dir != "~":
		c.Args = commands[0].args
	default:
		c.writeScript(commands)
	}
}

func (c *conversion) writeScript(commands []command) {
	lines := []string{"set -e"}
	if slices.ContainsFunc(commands, func(c command) bool { return c.splits }) {
		lines[0] = "set -ef" // systemd takes no * in a variable for a pattern.
	}
	if c.Dir == "~" {
		c.Dir, lines = "", append(lines, `cd "$HOME"`)
	}
	for _, command := range commands {
		lines = append(lines, strings.Join(command.shell, " "))
	}
	c.Script = strings.Join(lines, "\n") + "\n"
}

func (c *conversion) command(s setting, words []word) command {
	program := strings.TrimLeft(words[0].text, "-@:+!|")
	prefixes := strings.TrimSuffix(words[0].text, program)
	switch {
	case strings.ContainsAny(prefixes, "@|"):
		c.Disablef(s.Place, "the prefix %s of %s is not carried", prefixes, s.key)
	case (strings.Contains(prefixes, "+") || strings.Count(prefixes, "!") == 1) && !slices.Contains([]string{"", "root", "0"}, c.User):
		c.Disablef(s.Place, "the prefix %s runs one line as root, but all of a command has one user", prefixes)
	}
	program = c.expand(c.service, s, program)
	cmd := command{args: []string{program}, shell: []string{quote(program)}, plain: true}
	if !strings.Contains(program, "/") {
		cmd.shell = []string{"env", quote(program)} // The shell would prefer its own echo or test.
	}
	for _, w := range words[1:] {
		if text := c.expand(c.service, s, w.text); strings.Contains(prefixes, ":") {
			cmd.add(text)
		} else {
			c.addExpanded(&cmd, s, text)
		}
	}
	if strings.Contains(prefixes, "-") {
		cmd.shell, cmd.plain = append(cmd.shell, "|| true"), false
	}
	return cmd
}

func (cmd *command) add(text string) {
	cmd.args, cmd.shell = append(cmd.args, text), append(cmd.shell, quote(text))
}

var (
	variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	// reference leaves out ${NAME:-default}, which systemd passes on as it is.
	reference = regexp.MustCompile(`\$\$|\$\{[^}:]*\}`)
	// managerVariable matches those that only systemd sets.
	managerVariable = regexp.MustCompile(`\$\{?((RUNTIME|STATE|CACHE|LOGS|CONFIGURATION|CREDENTIALS)_DIRECTORY|INVOCATION_ID|MAINPID|TRIGGER_\w+)\b`)
)

// addExpanded adds a word in which ${NAME} is a variable's value, or a $NAME that stands for the words of one.
func (c *conversion) addExpanded(cmd *command, s setting, text string) {
	if parts := managerVariable.FindStringSubmatch(text); parts != nil {
		c.Disablef(s.Place, "%s uses $%s, which only systemd sets", s.key, parts[1])
	}
	if name, ok := strings.CutPrefix(text, "$"); ok && !strings.HasPrefix(name, "$") && !strings.HasPrefix(name, "{") {
		c.addWordsOf(cmd, s, name)
		return
	}
	var shell, literal strings.Builder
	for match := reference.FindStringIndex(text); match != nil; match = reference.FindStringIndex(text) {
		literal.WriteString(text[:match[0]])
		switch name := strings.TrimSuffix(text[match[0]+2:match[1]], "}"); {
		case text[match[0]+1] == '$':
			literal.WriteByte('$')
		case variableName.MatchString(name):
			if literal.Len() > 0 {
				shell.WriteString(quote(literal.String()))
			}
			shell.WriteString(`"${` + name + `}"`)
			literal.Reset()
		default:
			c.Notef(s.Place, "as in systemd, a ${…} in %s that names no variable gives nothing", s.key)
		}
		text = text[match[1]:]
	}
	if literal.WriteString(text); shell.Len() == 0 {
		cmd.add(literal.String())
		return
	}
	if literal.Len() > 0 {
		shell.WriteString(quote(literal.String()))
	}
	cmd.shell, cmd.plain = append(cmd.shell, shell.String()), false
}

func (c *conversion) addWordsOf(cmd *command, s setting, name string) {
	switch value := c.Env[name]; {
	case !variableName.MatchString(name):
		c.Notef(s.Place, "as in systemd, a word of %s that begins with $ and names no variable gives nothing", s.key)
	case strings.ContainsAny(value, `"'\`):
		// systemd heeds the quotes in a value, and the shell does not.
		for _, w := range c.words(setting{Place: s.Place, key: name, value: value}) {
			cmd.add(w.text)
		}
		c.Notef(s.Place, "$%s is written out in the command, since its value has quotes", name)
	default:
		cmd.shell, cmd.plain, cmd.splits = append(cmd.shell, "$"+name), false, true
		if c.EnvFile != "" {
			c.Notef(s.Place, "$%s is parted at white space, with no heed to quotes in its value", name)
		}
	}
}

var needsNoQuotes = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// quote writes a word for the shell.
func quote(text string) string {
	if needsNoQuotes.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
