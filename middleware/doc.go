// Package middleware is what a Go service needs to take part in a retrymesh
// mesh: it keeps deadlines, and tells the service's own errors from those that
// it only passes up. A service that uses it may set provenance = true.
//
// Wrap what serves requests and what makes calls, and pass each request's
// context to the calls made for it:
//
//	client := &http.Client{Transport: middleware.Transport(nil)}
//	http.ListenAndServe(address, middleware.Handler(mux))
//
// For gRPC there are the four interceptors. The two kinds mix: an HTTP handler
// may call a gRPC service, and the reverse.
//
// This is the only supported Go API of the module.
package middleware
