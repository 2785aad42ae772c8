package web

import (
	"bytes"
	"cmp"
	"maps"
	"mime"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"gopkg.in/yaml.v3"
)

type object = map[string]any

// spec is openapi.yaml, with every object closed to fields that it does not
// list, so that an undocumented field fails a test.
var spec = sync.OnceValue(func() object {
	text, _ := files.ReadFile("openapi.yaml")
	var document object
	if err := yaml.Unmarshal(text, &document); err != nil {
		panic(err)
	}
	var closeObjects func(object)
	closeObjects = func(node object) {
		for _, child := range node {
			if child, ok := child.(object); ok {
				closeObjects(child)
			}
		}
		if node["properties"] != nil {
			node["additionalProperties"] = false
		}
	}
	closeObjects(document)
	return document
})

// operations maps "GET /path/{name}" to the responses of that operation.
func operations() map[string]object {
	found := map[string]object{}
	for path, item := range spec()["paths"].(object) {
		for method, operation := range item.(object) {
			if method != "parameters" {
				found[strings.ToUpper(method)+" "+path] = operation.(object)["responses"].(object)
			}
		}
	}
	return found
}

// checkAgainstSpec fails unless openapi.yaml describes an answer. Outside its
// operations, only an error or the dashboard's own answer will do.
func checkAgainstSpec(t *testing.T, method, path string, response *http.Response, body []byte) {
	t.Helper()
	mux := http.NewServeMux()
	for pattern := range operations() {
		mux.Handle(pattern, http.NotFoundHandler())
	}
	_, pattern := mux.Handler(httptest.NewRequest(method, path, nil))
	shared := spec()["components"].(object)["responses"].(object)
	described := shared["Error"].(object)
	if responses := operations()[pattern]; responses != nil {
		key := strconv.Itoa(response.StatusCode)
		if responses[key] == nil {
			key = "default"
		}
		described, _ = responses[key].(object)
	} else if response.StatusCode < 400 {
		return
	}
	if ref, ok := described["$ref"].(string); ok {
		described = shared[strings.TrimPrefix(ref, "#/components/responses/")].(object)
	}
	mediaType, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	content, _ := described["content"].(object)
	if content[mediaType] == nil {
		t.Fatalf("%s %s: openapi.yaml has no %d of type %q", method, path, response.StatusCode, mediaType)
	}
	if mediaType != "application/json" {
		return
	}
	root := maps.Clone(content[mediaType].(object)["schema"].(object))
	root["components"] = spec()["components"]
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	must(t, compiler.AddResource("answer.json", root))
	schema, err := compiler.Compile("answer.json")
	must(t, err)
	answer, err := jsonschema.UnmarshalJSON(bytes.NewReader(body))
	if err := cmp.Or(err, schema.Validate(answer)); err != nil {
		t.Fatalf("%s %s: %s does not match openapi.yaml: %v", method, path, body, err)
	}
}

func TestSpecListsEveryRoute(t *testing.T) {
	var served []string
	for _, route := range new(handler).routes() {
		if route.need == visit || route.need == download || strings.HasPrefix(route.path, "/view/") {
			continue
		}
		name := map[string]string{"GET": "{name}", "POST": "{name}/revoke"}[route.method]
		served = append(served, route.method+" "+strings.Replace(route.path, "{name...}", name, 1))
	}
	slices.Sort(served)
	if listed := slices.Sorted(maps.Keys(operations())); !slices.Equal(served, listed) {
		t.Errorf("served:\n%s\n\nin openapi.yaml:\n%s", strings.Join(served, "\n"), strings.Join(listed, "\n"))
	}
}
