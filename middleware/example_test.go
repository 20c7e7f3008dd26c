package middleware_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/retrymesh/retrymesh/middleware"
)

func Example() {
	// This stands in for a proxy that has made its three attempts.
	shipping := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("retrymesh-outcome", "attempts")
		w.Header().Set("retrymesh-error", "cause=own, attempts=3, considered")
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	defer shipping.Close()

	client := &http.Client{Transport: middleware.Transport(nil)}
	checkout := middleware.Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request, _ := http.NewRequestWithContext(r.Context(), http.MethodGet, shipping.URL, nil)
		response, err := client.Do(request)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		defer response.Body.Close()
		if errors.Is(middleware.OutcomeOf(response), middleware.ErrAttempts) {
			http.Error(w, "shipping is down", http.StatusServiceUnavailable)
		}
	}))

	recorder := httptest.NewRecorder()
	checkout.ServeHTTP(recorder, httptest.NewRequest(http.MethodGet, "/", nil))
	fmt.Println(recorder.Code, recorder.Header().Get("retrymesh-error"))
	// Output: 503 cause=relayed, class=unavailable
}
