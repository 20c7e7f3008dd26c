package status

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"
)

// direct ignores http_proxy, which on a machine in the mesh names a proxy that would refuse the call.
var direct = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: 10 * time.Second}

// Fetch asks the control plane whose HTTP port is at address.
func Fetch(ctx context.Context, address string) (*Report, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+reportPath, nil)
	if err != nil {
		return nil, err
	}
	response, err := direct.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var r Report
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("it answered %s", response.Status)
	}
	if err := json.NewDecoder(response.Body).Decode(&r); err != nil || r.Summary == "" {
		return nil, errors.New("its answer is not a status report")
	}
	return &r, nil
}
