package config

import (
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/solocron/solocron/internal/mask"
	"github.com/solocron/solocron/jobs"
)

// minSecret is the length below which a secret turns up in other output by chance.
const minSecret = 4

// secretsKind is a textMap whose values are never shown, and whose variables no job gets.
var secretsKind = kind[map[string]string]{textMap.schema, func(d *decoder, n *yaml.Node, into *map[string]string) {
	d.inSecrets = true
	textMap.read(d, n, into)
	d.inSecrets = false
	for name, value := range entries(n) {
		if size := len(strings.TrimSpace((*into)[name.Value])); size > 0 && size < minSecret {
			d.under(name.Value, func() { d.warnf(value, "a secret this short hides other output too, which gives it away") })
		}
	}
}, func(secrets map[string]string) jsonValue {
	shown := jsonObject{}
	for name, value := range secrets {
		shown[name] = masked{mask.Stars, value}
	}
	return shown
}}

// withhold keeps the variables that hold secrets from every command. It comes last,
// since a later job's secrets are kept from an earlier job too.
func (l *loader) withhold() {
	for i := range l.config.Jobs {
		for _, task := range []*jobs.Task{&l.config.Jobs[i].Task, &l.config.Jobs[i].Cleanup} {
			if command, ok := (*task).(jobs.Command); ok {
				command.Withhold = l.config.Withheld
				*task = command
			}
		}
	}
}
