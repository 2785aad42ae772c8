package param

import (
	"maps"
	"strings"
	"testing"
)

func TestCheckNamesTheParamAtFault(t *testing.T) {
	set, faults := Compile(map[string]Rule{
		"customer": {Required: true, Pattern: `\d+|all`},
		"mode":     {Default: "full", Choices: []string{"full", "quick"}},
		"note":     {},
	})
	if faults != nil {
		t.Fatal(faults)
	}
	for _, c := range []struct {
		values map[string]string
		want   string
	}{
		{map[string]string{"customer": "42", "note": "a\n$(b) é"}, ""},
		{nil, `param "customer" is required`},
		{map[string]string{"customer": ""}, `param "customer" is required`},
		{map[string]string{"custmer": "42"}, `unknown param "custmer"; did you mean "customer"?`},
		{map[string]string{"customer": "42; rm"}, `param "customer" must match`},
		{map[string]string{"customer": "42\n"}, `param "customer" must match`},
		{map[string]string{"customer": "ball"}, `param "customer" must match`},
		{map[string]string{"customer": "1", "mode": ""}, `param "mode" must be one of full, quick`},
		{map[string]string{"customer": "1", "note": "a\x00"}, `param "note" must be UTF-8`},
		{map[string]string{"customer": "1", "note": "\xff"}, `param "note" must be UTF-8`},
		{map[string]string{"customer": strings.Repeat("1", 9000), "note": strings.Repeat("a", 9000)}, `param "note" takes the params over 16 KiB`},
	} {
		if err := set.Check(c.values); (err == nil) != (c.want == "") || err != nil && !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("%.80q gives %v, want %q", c.values, err, c.want)
		}
	}
	if got := set.Fill(map[string]string{"customer": "1", "other": "x"}); !maps.Equal(got, map[string]string{"customer": "1", "mode": "full"}) {
		t.Errorf("the params are filled as %v", got)
	}
}

func TestCompileRefusesRulesThatCannotWork(t *testing.T) {
	for want, rules := range map[string]map[string]Rule{
		"a name is":          {"dry-run": {}},
		"already stands":     {"date": {}},
		"share the variable": {"id": {}, "ID": {}},
		"never be used":      {"a": {Required: true, Default: "x"}},
		"pattern: error":     {"a": {Pattern: "a)|(b"}},
		"the default must":   {"a": {Default: "x", Choices: []string{"y"}}},
		"a choice must":      {"a": {Pattern: `\d`, Choices: []string{"y"}}},
	} {
		if _, faults := Compile(rules); len(faults) != 1 || !strings.Contains(faults[0].Error(), want) {
			t.Errorf("%v gives %v, want %q", rules, faults, want)
		}
	}
}
