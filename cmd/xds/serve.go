package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"

	"github.com/retrymesh/retrymesh/internal/access"
	"github.com/retrymesh/retrymesh/internal/ads"
	"github.com/retrymesh/retrymesh/internal/control"
	"github.com/retrymesh/retrymesh/internal/status"
	"github.com/retrymesh/retrymesh/internal/telemetry"
	"github.com/retrymesh/retrymesh/model"
)

var errPartialTLS = errors.New("TLS to the control plane is mutual, so it needs all of --tls-cert, --tls-key and --tls-ca")

// serveFlags are the flags of xds serve.
type serveFlags struct {
	control.Options
	xdsAddress, httpAddress string
	tls                     access.Files
	insecure                bool
}

func serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve PATH...",
		Short: "Run the control plane, reloading the policy when its files change",
		Long: `Run the control plane, reloading the policy when its files change.
A bad edit is logged, and the last good policy stays. SIGHUP forces a reload; SIGTERM stops it.`,
		Args: needPaths,
	}
	var (
		policy policyFlags
		f      serveFlags
	)
	policy.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.xdsAddress, "listen", "127.0.0.1:18000", "where proxies connect, as `host:port`")
	flags.StringVar(&f.httpAddress, "http", "127.0.0.1:18001", "where the read-only status page, probes and metrics are served, as `host:port`")
	flags.StringVar(&f.SuspendFile, "suspend-file", "", "stop retries to the services that this `file` lists, or to all with *")
	flags.StringVar(&f.LastGood, "last-good", "", "keep a copy of the last good policy in this `folder`, and start on it if the files are broken")
	flags.StringVar(&f.Kubeconfig, "kubeconfig", "", "the `file` with which discovery reaches Kubernetes (default: kubectl's, or the pod's credentials)")
	flags.StringVar(&f.tls.Cert, "tls-cert", "", "the control plane's certificate `file`")
	flags.StringVar(&f.tls.Key, "tls-key", "", "the control plane's private key `file`")
	flags.StringVar(&f.tls.CA, "tls-ca", "", "the `file` of authorities that sign proxies' certificates")
	flags.BoolVar(&f.insecure, "insecure", false, "let --listen go beyond loopback without TLS")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		f.Policy = policy.options(paths)
		err := f.serve(cmd.Context(), slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil)))
		if invalid, ok := errors.AsType[*control.Invalid](err); ok {
			return refuse(cmd, invalid.Result)
		}
		return err
	}
	return cmd
}

func (f *serveFlags) serve(ctx context.Context, log *slog.Logger) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)

	xdsAddress, err := net.ResolveTCPAddr("tcp", f.xdsAddress)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	security, err := f.security(xdsAddress, log)
	if err != nil {
		return err
	}
	server := ads.NewServer(log)
	loop, err := control.New(f.Options, server, log)
	if err != nil {
		return err
	}
	// gRPC's pings find dead proxies. It also sets a timeout under which one lost TCP keepalive would end a connection.
	xdsListener, err := (&net.ListenConfig{KeepAlive: -1}).Listen(ctx, "tcp", xdsAddress.String())
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	defer xdsListener.Close()
	httpListener, err := net.Listen("tcp", f.httpAddress)
	if err != nil {
		return fmt.Errorf("--http: %w", err)
	}
	log.Info("listening", "xds", xdsListener.Addr().String(), "http", httpListener.Addr().String())

	grpcServer := server.GRPC(security...)
	figures := telemetry.NewCollector(log, func() *model.Plan { return loop.State().Plan })
	figures.Register(grpcServer)
	sources := status.Sources{
		Control: loop.State, Discovery: loop.Discovery, Proxies: server.Proxies, Totals: server.Totals,
		Traffic: figures.Traffic, RefusedFigures: figures.Refusals,
	}
	httpServer := &http.Server{
		Handler:     sources.Handler(),
		ReadTimeout: 10 * time.Second, WriteTimeout: time.Minute, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
	}
	group, running := errgroup.WithContext(ctx)
	group.Go(func() error { return grpcServer.Serve(xdsListener) })
	group.Go(func() error { return httpServer.Serve(httpListener) })
	loop.Run(running, hangups)
	// Streams never end by themselves, and proxies keep their config without them.
	grpcServer.Stop()
	_ = httpServer.Close()
	if err := group.Wait(); ctx.Err() == nil {
		return err
	}
	log.Info("stopped")
	return nil
}

// security returns the gRPC options for mutual TLS, or none where the flags allow plain text.
func (f *serveFlags) security(at *net.TCPAddr, log *slog.Logger) ([]grpc.ServerOption, error) {
	switch plain := f.tls == (access.Files{}); {
	case plain && at.IP.IsLoopback():
		return nil, nil
	case plain && f.insecure:
		log.Warn("serving without TLS: whoever can connect may read any service's config, and report figures for it", "xds", f.xdsAddress)
		return nil, nil
	case plain:
		return nil, fmt.Errorf("--listen %s is beyond loopback, so it needs --tls-cert, --tls-key and --tls-ca, or else --insecure", f.xdsAddress)
	case f.tls.Cert == "" || f.tls.Key == "" || f.tls.CA == "":
		return nil, errPartialTLS
	case f.insecure:
		return nil, errors.New("--insecure is for serving without TLS; leave out either it or the --tls flags")
	}
	credentials, err := access.MutualTLS(f.tls, log)
	if err != nil {
		return nil, fmt.Errorf("cannot load the TLS files: %w", err)
	}
	// gRPC pools its read buffers only for plain text, and TLS has a buffer of its own.
	return []grpc.ServerOption{grpc.Creds(credentials), grpc.ReadBufferSize(4 << 10)}, nil
}
