package e2e

import (
	"context"
	"net"
	"net/http"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/retrymesh/retrymesh/middleware"
)

// conduct is how a marking service treats one request. The zero conduct calls
// every dependency, passes any failure up, and keeps all its promises.
type conduct struct {
	fail, crash  bool
	notRetryable bool
	count        *string // forwarded in place of the real one; empty to drop it
	mark         *string // sent in place of the real one; empty to drop it
}

// visit is a request as a marking service sees it.
type visit struct {
	service, id, count string
	path               string // the services that it has passed, this one included
	nth                int    // of the requests with this id and path, from 1
}

// markingServices are services built with the middleware, over HTTP or gRPC.
type markingServices struct {
	m    *mesh
	grpc bool

	mu      sync.Mutex
	conduct func(visit) conduct
	visits  []visit
	seen    map[[2]string]int
}

type pathKey struct{}

// behave sets how the services behave from now on, and forgets their visits.
func (s *markingServices) behave(conduct func(visit) conduct) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.conduct, s.visits, s.seen = conduct, nil, map[[2]string]int{}
}

func (s *markingServices) arrive(service string, header func(string) string) (visit, conduct) {
	s.mu.Lock()
	defer s.mu.Unlock()
	v := visit{service: service, id: header("x-request-id"), count: header("retrymesh-retries"), path: header("path") + "/" + service}
	s.seen[[2]string{v.id, v.path}]++
	v.nth = s.seen[[2]string{v.id, v.path}]
	s.visits = append(s.visits, v)
	return v, s.conduct(v)
}

func (s *markingServices) visitsTo(service string) (visits []visit) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, v := range s.visits {
		if v.service == service {
			visits = append(visits, v)
		}
	}
	return visits
}

// caller returns a function that calls callee through the proxy at @service, and reports whether it was served.
func (s *markingServices) caller(service, callee string) func(context.Context) bool {
	if s.grpc {
		connection := must(grpc.NewClient(s.m.address(service).String(), grpc.WithTransportCredentials(insecure.NewCredentials()),
			grpc.WithAuthority(callee), grpc.WithNoProxy(), grpc.WithUnaryInterceptor(middleware.UnaryClientInterceptor())))
		s.m.t.Cleanup(func() { _ = connection.Close() })
		return func(ctx context.Context) bool {
			path, _ := ctx.Value(pathKey{}).(string)
			return grpcClient{connection}.echo(metadata.AppendToOutgoingContext(ctx, "path", path)).Code == codes.OK
		}
	}
	client := &http.Client{Transport: middleware.Transport(&http.Transport{MaxIdleConnsPerHost: 50})}
	s.m.t.Cleanup(client.CloseIdleConnections)
	return func(ctx context.Context) bool {
		request := must(http.NewRequestWithContext(ctx, "GET", "http://"+s.m.address(service).String(), nil))
		path, _ := ctx.Value(pathKey{}).(string)
		request.Host, request.Header["Path"] = callee, []string{path}
		response, err := client.Do(request)
		if err != nil {
			return false
		}
		response.Body.Close()
		return response.StatusCode == http.StatusOK
	}
}

// start runs a service at @NAME-app.
func (s *markingServices) start(name string, callees ...string) {
	var calls []func(context.Context) bool
	for _, callee := range callees {
		calls = append(calls, s.caller(name, callee))
	}
	work := func(ctx context.Context, v visit, c conduct) (served bool) {
		if c.notRetryable {
			middleware.NotRetryable(ctx)
		}
		if c.fail {
			return false
		}
		ctx = context.WithValue(ctx, pathKey{}, v.path)
		served = true
		for _, call := range calls {
			served = call(ctx) && served
		}
		return served
	}
	if s.grpc {
		s.serveGRPC(name, work)
	} else {
		s.serveHTTP(name, work)
	}
}

func (s *markingServices) serveHTTP(name string, work func(context.Context, visit, conduct) bool) {
	s.m.backend(name+"-app", func(w http.ResponseWriter, r *http.Request) {
		v, c := s.arrive(name, r.Header.Get)
		if c.count != nil {
			r.Header.Set("retrymesh-retries", *c.count)
		}
		middleware.Handler(http.HandlerFunc(func(marking http.ResponseWriter, r *http.Request) {
			switch served := work(r.Context(), v, c); {
			case c.crash:
				reset(w, r)
			case served:
			case c.mark == nil:
				marking.WriteHeader(http.StatusServiceUnavailable)
			case *c.mark == "":
				w.WriteHeader(http.StatusServiceUnavailable)
			default:
				answer(http.StatusServiceUnavailable, "retrymesh-error", *c.mark)(w, r)
			}
		})).ServeHTTP(w, r)
	})
}

func (s *markingServices) serveGRPC(name string, work func(context.Context, visit, conduct) bool) {
	unavailable := status.Error(codes.Unavailable, "failed")
	server := grpc.NewServer(grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error {
		ctx := stream.Context()
		incoming, _ := metadata.FromIncomingContext(ctx)
		v, c := s.arrive(name, func(name string) string { return append(incoming.Get(name), "")[0] })
		if c.count != nil {
			incoming.Set("retrymesh-retries", *c.count)
		}
		served := false
		_, err := middleware.UnaryServerInterceptor()(metadata.NewIncomingContext(ctx, incoming), nil, nil, func(ctx context.Context, _ any) (any, error) {
			if served = work(ctx, v, c) && !c.crash; served || c.mark != nil {
				return nil, nil // so that the middleware writes no mark
			}
			return nil, unavailable
		})
		switch {
		case served:
			return stream.SendMsg(&emptypb.Empty{})
		case err == nil && *c.mark != "":
			stream.SetTrailer(metadata.Pairs("retrymesh-error", *c.mark))
		}
		return unavailable
	}))
	listener := must(net.Listen("tcp", s.m.address(name+"-app").String()))
	go func() { _ = server.Serve(listener) }()
	s.m.t.Cleanup(server.Stop)
}
