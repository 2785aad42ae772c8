package web

import (
	"context"
	"embed"
	"net/http"
	"path"
)

//go:embed openapi.yaml index.html ui
var files embed.FS

// contentTypes does not come from package mime, whose answers depend on the
// host: a browser refuses a module that is served as anything but JavaScript.
var contentTypes = map[string]string{
	".css":  "text/css; charset=utf-8",
	".html": "text/html; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".svg":  "image/svg+xml",
	".yaml": "application/yaml",
}

// page serves the dashboard, which holds no data. To a stranger it shows the login.
func (h *handler) page(_ context.Context, w http.ResponseWriter, r *http.Request) error {
	if _, err := h.gate.admit(r, list); err != nil {
		return serveFile(w, statusCode(h.gate.guardOf(r).Throttle(w, r, err)), "index.html")
	}
	return serveFile(w, http.StatusOK, "index.html")
}

func serveAsset(_ context.Context, w http.ResponseWriter, r *http.Request) error {
	name := r.PathValue("file")
	if name == statusesModule {
		serveStatuses(w)
		return nil
	}
	return serveFile(w, http.StatusOK, "ui/"+name)
}

func serveOpenAPI(_ context.Context, w http.ResponseWriter, _ *http.Request) error {
	return serveFile(w, http.StatusOK, "openapi.yaml")
}

func serveFile(w http.ResponseWriter, code int, name string) error {
	content, err := files.ReadFile(name)
	if err != nil {
		return refuse(http.StatusNotFound, "there is no file %q", name)
	}
	writeHeader(w, code, contentTypes[path.Ext(name)])
	_, _ = w.Write(content)
	return nil
}
