package main

import (
	"errors"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/retrymesh/retrymesh/internal/ads"
	"github.com/retrymesh/retrymesh/internal/compile"
	"github.com/retrymesh/retrymesh/internal/control"
	"github.com/retrymesh/retrymesh/internal/status"
)

func serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve PATH...",
		Short: "Run the control plane, reloading the policy when its files change",
		Args:  needPaths,
	}
	var policy policyFlags
	policy.register(cmd)
	xdsAddress := cmd.Flags().String("listen", "127.0.0.1:18000", "where proxies connect, as `host:port`")
	httpAddress := cmd.Flags().String("http", "127.0.0.1:18001", "where /healthz and /readyz are served, as `host:port`")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		first, err := compile.Files(policy.options(paths))
		if err != nil {
			return err
		}
		if first.Plan == nil {
			return refuse(cmd, first)
		}
		xdsListener, err := net.Listen("tcp", *xdsAddress)
		if err != nil {
			return err
		}
		httpListener, err := net.Listen("tcp", *httpAddress)
		if err != nil {
			return errors.Join(err, xdsListener.Close())
		}

		log := slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
		log.Info("listening", "xds", xdsListener.Addr().String(), "http", httpListener.Addr().String())
		server := ads.NewServer(log)
		loop := control.Loop{Policy: policy.options(paths), Publish: server.SetPlan, Log: log}
		grpcServer := server.GRPC()
		httpServer := &http.Server{Handler: status.Handler(server.Ready), ReadHeaderTimeout: 10 * time.Second}

		group, running := errgroup.WithContext(ctx)
		group.Go(func() error { return loop.Run(running, first) })
		group.Go(func() error { return grpcServer.Serve(xdsListener) })
		group.Go(func() error { return httpServer.Serve(httpListener) })
		<-running.Done()
		// Streams never end by themselves, and proxies keep their config without them.
		grpcServer.Stop()
		_ = httpServer.Close()
		if err := group.Wait(); ctx.Err() == nil {
			return err
		}
		log.Info("stopped")
		return nil
	}
	return cmd
}
