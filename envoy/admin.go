package envoy

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
)

// adminClient ignores http_proxy, and leaves no connection open.
var adminClient = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

// Admin returns one of the Envoy's admin pages.
func (p *Process) Admin(ctx context.Context, path string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+p.admin.String()+path, nil)
	if err != nil {
		return "", err
	}
	response, err := adminClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s answered %s", path, response.Status)
	}
	return string(body), err
}

// Stats returns the Envoy's counters and gauges by name.
func (p *Process) Stats(ctx context.Context) (map[string]int, error) {
	page, err := p.Admin(ctx, "/stats")
	stats := map[string]int{}
	for line := range strings.Lines(page) {
		name, text, _ := strings.Cut(strings.TrimSpace(line), ": ")
		if value, err := strconv.Atoi(text); err == nil {
			stats[name] = value
		}
	}
	return stats, err
}
