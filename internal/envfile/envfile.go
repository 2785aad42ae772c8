// Package envfile reads a dotenv file, the same way for a run and for check.
// A "$" in it is just a character.
package envfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/joho/godotenv"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxSize = 1 << 20

// Read returns the variables of the file at path, or none if path is empty. An
// error names neither the path nor a value, which may be secrets.
func Read(path string) (map[string]string, error) {
	if path == "" {
		return nil, nil
	}
	data, err := ReadBytes(path)
	if err != nil {
		return nil, err
	}
	return Decode(data)
}

// ReadBytes returns the file as it is, if a run would read it. An error does not name the path.
func ReadBytes(path string) ([]byte, error) {
	data, err := readFile(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return data, err
}

func readFile(path string) ([]byte, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular(): // a pipe could block for ever, with the lock held
		return nil, errors.New("not a regular file")
	case info.Size() > maxSize:
		return nil, errors.New("larger than 1 MiB")
	}
	return os.ReadFile(path)
}

// lineEnds makes each line end in LF. The parser ends a value at a lone CR but not
// a comment, which would swallow the lines below it.
var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Decode returns the variables in a file's bytes. An error shows no value.
func Decode(data []byte) (map[string]string, error) {
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	if err != nil {
		return nil, err
	}
	if strings.Contains(text, "\x00") {
		return nil, errors.New("has a NUL byte: save it as UTF-8 text")
	}
	text = lineEnds.Replace(text)
	env, ok := parse(text)
	if !ok {
		return nil, fmt.Errorf("line %d: expected NAME=value, with any quote closed", badLine(text))
	}
	for name, value := range env {
		// The parser takes the escaped quote for a closing one, and drops it.
		if strings.HasSuffix(value, `\`) && strings.Contains(text, `\""`) {
			return nil, fmt.Errorf(`the value of %s ends in \": put it in single quotes instead`, name)
		}
	}
	return env, nil
}

// parse gives no error, since the parser's quote the file and its secrets.
func parse(text string) (env map[string]string, ok bool) {
	// Dollar signs are hidden from the parser, which would take the "$W0" in a
	// password for a variable and replace it with nothing.
	env, err := godotenv.Unmarshal(strings.ReplaceAll(text, "$", "\x00") + "\n")
	for name, value := range env {
		if name == "" || strings.ContainsAny(name, " \t") {
			return nil, false
		}
		env[name] = strings.ReplaceAll(value, "\x00", "$")
	}
	return env, err == nil
}

// badLine finds the first line of text at which no valid entry begins.
func badLine(text string) int {
	// An entry is taken to have at most this many lines, which keeps the search linear.
	const longestEntry = 200
	lines := slices.Collect(strings.Lines(text))
	start := 0
	for end := 1; end <= min(len(lines), start+longestEntry); end++ {
		if _, ok := parse(strings.Join(lines[start:end], "")); ok {
			start = end
		}
	}
	return start + 1
}
