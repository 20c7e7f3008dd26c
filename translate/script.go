package translate

import (
	"embed"
	"fmt"
	"regexp"
	"strings"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	luav3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/lua/v3"
	"google.golang.org/protobuf/types/known/wrapperspb"
)

//go:embed lua/*.lua
var luaFiles embed.FS

var (
	luaRequire = regexp.MustCompile(`require\("(\w+)"\)`)
	luaPadding = regexp.MustCompile(`(?m)^\s*(--.*\n\s*)*| -- .*$`) // indentation and comments; no string holds " -- "
)

// script returns a filter that runs lua/NAME.lua. The text is fixed: nothing from a policy is ever put in it.
func script(name string, unneededModules []string) *luav3.Lua {
	var bundle strings.Builder
	settled := map[string]bool{}
	for _, module := range unneededModules {
		settled[module] = true
	}
	source := withModules(name, &bundle, settled)
	return &luav3.Lua{
		StatPrefix:        "retrymesh_" + name,
		DefaultSourceCode: &corev3.DataSource{Specifier: &corev3.DataSource_InlineString{InlineString: bundle.String() + source}},
		ClearRouteCache:   wrapperspb.Bool(false), // the scripts rewrite the very headers that chose the route
	}
}

// withModules returns a file's code, after adding to bundle the modules that
// it requires. Envoy is sent one string, and has no files to look in.
func withModules(name string, bundle *strings.Builder, settled map[string]bool) string {
	text, err := luaFiles.ReadFile("lua/" + name + ".lua")
	if err != nil {
		panic(err)
	}
	source := luaPadding.ReplaceAllString(string(text), "")
	for _, match := range luaRequire.FindAllStringSubmatch(source, -1) {
		if module := match[1]; !settled[module] {
			settled[module] = true
			code := withModules(module, bundle, settled)
			fmt.Fprintf(bundle, "package.preload.%s = function()\n%send\n", module, code)
		}
	}
	return source
}
