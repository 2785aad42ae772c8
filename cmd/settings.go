package cmd

import (
	"cmp"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/solocron/solocron/internal/config"
)

// A setting comes from a flag, else from a variable, else from the config file.
type setting struct {
	flag  string
	usage string
}

var (
	redisSetting     = setting{"redis", "the `URL` of Redis"}
	namespaceSetting = setting{"namespace", "the `name` of the cluster within Redis"}
	urlSetting       = setting{"url", "the `URL` of any replica"}
	tokenSetting     = setting{"token", "the `token` of the HTTP API"}
)

func (s setting) variable() string {
	return "SOLOCRON_" + strings.ToUpper(strings.ReplaceAll(s.flag, "-", "_"))
}

func (s setting) given(c *cobra.Command) string {
	if flag := c.Flags().Lookup(s.flag); flag != nil && flag.Changed {
		return flag.Value.String()
	}
	return os.Getenv(s.variable())
}

// settingFlags gives a command -c and a flag for each of the settings.
func settingFlags(c *cobra.Command, settings ...setting) {
	c.Flags().StringP("config", "c", "", "the config `file` ($SOLOCRON_CONFIG)")
	for _, s := range settings {
		c.Flags().String(s.flag, "", s.usage+" ($"+s.variable()+")")
	}
}

// replicaFlags gives a command -c, --url and --token, which replicaSettings reads.
func replicaFlags(c *cobra.Command) { settingFlags(c, urlSetting, tokenSetting) }

// replicaSettings says which replica to ask, and with which token.
func replicaSettings(c *cobra.Command) (url, token string, err error) {
	return cmp.Or(urlSetting.given(c), "http://"+config.DefaultSettings().HTTP.Listen), tokenSetting.given(c), nil
}

// redisFlags gives a command -c, --redis and --namespace, which redisSettings reads.
func redisFlags(c *cobra.Command) { settingFlags(c, redisSetting, namespaceSetting) }

// redisSettings says which Redis to use. Its URL is not empty, but may be "embedded".
func redisSettings(c *cobra.Command) (config.Redis, error) {
	redis := config.DefaultSettings().Redis
	redis.URL = redisSetting.given(c)
	redis.Namespace = cmp.Or(namespaceSetting.given(c), redis.Namespace)
	if redis.URL == "" {
		return redis, usageErrorf("no Redis is named: give --redis redis://HOST:6379, or set SOLOCRON_REDIS or redis.url")
	}
	return redis, nil
}
