package cmd

import (
	"fmt"

	"github.com/solocron/solocron/internal/cli/config"
	"github.com/solocron/solocron/internal/cli/crontab"
	"github.com/solocron/solocron/internal/cli/watch"
	"github.com/solocron/solocron/jobs"
)

// A configSource is where a replica's config comes from, at its start and at each reload.
type configSource struct {
	path      string
	crontab   *crontab.Options // This is nil unless the file is a crontab.
	overrides overrides
	funcs     map[string]jobs.Func

	files    watch.Files // These are the files that the last load read, even if it failed.
	withheld []string    // These variables have held a secret at some load.
}

// load returns the config with its overrides, and what to warn of.
func (s *configSource) load() (*config.Config, []string, error) {
	s.files = watch.Files{}
	options := config.Options{Funcs: s.funcs, Expand: s.overrides.leaves, Reading: s.files.Add, Withheld: s.withheld}
	read := s.readConfig
	if s.crontab != nil {
		read = s.readCrontab
	}
	loaded, warnings, err := read(options)
	if err != nil {
		return nil, nil, err
	}
	s.withheld = loaded.Withheld
	s.overrides.apply(&loaded.Settings)
	return loaded, warnings, nil
}

func (s *configSource) readConfig(options config.Options) (*config.Config, []string, error) {
	loaded, err := config.Load(s.path, options)
	if err != nil {
		return nil, nil, err
	}
	return loaded, stringsOf(loaded.Warnings), nil
}

func (s *configSource) readCrontab(options config.Options) (*config.Config, []string, error) {
	options.Reading(s.path)
	data, err := config.ReadFile(s.path)
	if err != nil {
		return nil, nil, err
	}
	converted, notes, err := crontab.Convert(s.path, data, *s.crontab)
	if err != nil {
		return nil, nil, err
	}
	loaded, err := config.Parse(s.path+" (as imported)", converted, options)
	return loaded, stringsOf(notes), err
}

func stringsOf[T fmt.Stringer](values []T) []string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = v.String()
	}
	return texts
}
