package cmd

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/solocron/solocron/internal/cli/config"
	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/internal/redisconn"
)

const defaultConfigFile = "config.yaml"

// A setting comes from a flag, else from a variable, else from the config file.
type setting struct {
	flag, usage string

	key   string // This is the setting's key in the config file.
	field func(*config.Settings) *string
	check func(string) error
}

var (
	redisSetting     = setting{"redis", "the `URL` of Redis", "redis.url", func(s *config.Settings) *string { return &s.Redis.URL }, redisconn.CheckURL}
	namespaceSetting = setting{"namespace", "the `name` of the cluster within Redis", "redis.namespace", func(s *config.Settings) *string { return &s.Redis.Namespace }, lease.CheckNamespace}
	nameSetting      = setting{"name", "this replica's `name`", "replica.name", func(s *config.Settings) *string { return &s.Replica.Name }, nil}
	listenSetting    = setting{"listen", "the `address` of the HTTP server, or off", "http.listen", func(s *config.Settings) *string { return &s.HTTP.Listen }, config.CheckListen}
	tokenSetting     = setting{"token", "the `token` of the HTTP API", "http.token", func(s *config.Settings) *string { return &s.HTTP.Token }, nil}
	logLevelSetting  = setting{"log-level", "the least `level` to log: debug, info, warn or error", "log.level", func(s *config.Settings) *string { return &s.Log.Level }, config.CheckLogLevel}
	logFormatSetting = setting{"log-format", "the log's `format`: auto, text or json", "log.format", func(s *config.Settings) *string { return &s.Log.Format }, config.CheckLogFormat}

	// These are not in the file.
	configSetting = setting{flag: "config"}
	urlSetting    = setting{flag: "url", usage: "the `URL` of any replica"}
	caFileSetting = setting{flag: "ca-file", usage: "a PEM `file` with the authority of the replica's certificate"}
)

func (s setting) variable() string {
	return "SOLOCRON_" + strings.ToUpper(strings.ReplaceAll(s.flag, "-", "_"))
}

// given returns the value of the flag or else of the variable, and which it was.
func (s setting) given(c *cobra.Command) (value, source string) {
	if flag := c.Flags().Lookup(s.flag); flag != nil && flag.Value.String() != "" {
		return flag.Value.String(), "--" + s.flag
	}
	return os.Getenv(s.variable()), s.variable()
}

func (s setting) value(c *cobra.Command) string {
	value, _ := s.given(c)
	return value
}

// configPath returns the config file of a command that needs one.
func configPath(c *cobra.Command) string { return cmp.Or(configSetting.value(c), defaultConfigFile) }

// settingFlags gives a command -c and a flag for each of the settings.
func settingFlags(c *cobra.Command, settings ...setting) {
	c.Flags().StringP("config", "c", "", "the config `file` ($SOLOCRON_CONFIG)")
	for _, s := range settings {
		c.Flags().String(s.flag, "", s.usage+" ($"+s.variable()+")")
	}
}

// noConfigArg is cobra.NoArgs for a command whose argument was probably meant as its config.
func noConfigArg(_ *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("unexpected argument %q: a config is named with -c", args[0])
	}
	return nil
}

// overrides is the settings that the command line or the environment gives.
type overrides []override

type override struct {
	setting
	text string
}

func findOverrides(c *cobra.Command, settings ...setting) (overrides, error) {
	var found overrides
	for _, s := range settings {
		value, source := s.given(c)
		if value == "" {
			continue
		}
		if s.check != nil {
			if err := s.check(value); err != nil {
				return nil, usageErrorf("%s: %w", source, err)
			}
		}
		found = append(found, override{s, value})
	}
	return found, nil
}

// leaves reports whether the overrides leave the file's value for key in force.
// If they do not, the variables in that value need not be set.
func (all overrides) leaves(key string) bool {
	return !slices.ContainsFunc(all, func(o override) bool { return o.key == key })
}

func (all overrides) apply(settings *config.Settings) {
	for _, o := range all {
		*o.field(settings) = o.text
	}
}

// sectionSettings resolves one section for a command that runs no jobs, and so
// needs no other section's secrets. It reads a file only if one is named.
func sectionSettings(c *cobra.Command, section string, settings ...setting) (config.Settings, error) {
	resolved := config.DefaultSettings()
	given, err := findOverrides(c, settings...)
	if err != nil {
		return resolved, err
	}
	if path := configSetting.value(c); path != "" {
		loaded, err := config.Load(path, config.Options{SettingsOnly: true, Expand: func(key string) bool {
			// Only a replica needs the issuer's secret, or the server's key.
			return strings.HasPrefix(key, section+".") && !strings.HasPrefix(key, "http.oidc") && key != "http.tls.key_file" && given.leaves(key)
		}})
		if err != nil {
			return resolved, configError(err)
		}
		resolved = loaded.Settings
	}
	given.apply(&resolved)
	return resolved, nil
}

// configError is how a command fails on a config that cannot be loaded.
func configError(err error) error {
	if problems, ok := errors.AsType[config.Problems](err); ok {
		// Each problem gets a line of its own, from which an editor can jump to it.
		return usageErrorf("the config is not valid:\n%w", problems)
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%w; name a config with -c, or write one with 'solocron init'", err)
	}
	return usageError(err)
}
