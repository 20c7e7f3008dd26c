# Every setting that reaches an Envoy, other than those that need a file on its machine.

service "web" {
  hosts = ["web.example.com"]
  proxy {
    edge       = true
    access_log = "all"
    inbound {
      listen       = "0.0.0.0:8080"
      forward_to   = "localhost:9000"
      max_requests = 200
    }
  }

  dependency "api" {
    listen           = "[::1]:9191"
    calls            = ["item", "book", "watch", "*"]
    timeout          = "900ms"
    min_attempt      = "50ms"
    connect_timeout  = "200ms"
    connect_attempts = 2
    retry {
      per_try_timeout = "200ms"
      on              = ["5xx", 429, "unavailable"]
      max_body_bytes  = 1024
      backoff {
        base = "1ms"
        max  = "2ms"
      }
    }
    retry_budget {
      percent = 0.29
      burst   = 20
      initial = 0
    }
    circuit_breaker {
      max_requests         = 4
      max_connections      = 4
      max_pending_requests = 4
      open_after           = 5
    }
    outlier_detection {
      ejection_time       = "1ms"
      max_ejected_percent = 100
      count               = "local"
    }
  }
  dependency "Search.v2" {
    timeout = "10ms"
    retry_budget { enabled = false }
    outlier_detection { enabled = false }
  }
  dependency "payments" {}
  dependency "store" {
    listen       = "127.0.0.1:15432"
    idle_timeout = "1h"
  }
}

service "api" {
  protocol  = "http2"
  endpoints = ["192.0.2.1:8080", "[2001:db8::1]:8080"]
  hosts     = ["api", "*.api.example.com"]
  health_check { path = "/healthz?deep=1" }
  proxy { mode = "observe" }

  route "item" { match = ["GET /items/{id}", "/a.b+c/{x}/%25/{rest...}", "/{$}"] }
  route "book" {
    match           = "POST /bookings"
    idempotency_key = "Idempotency-Key"
  }
  route "watch" {
    match     = "GET /watch/"
    streaming = true
  }
  route "admin" { match = "/admin/" }

  dependency "Search.v2" { calls = ["all"] }
}

service "Search.v2" {
  protocol  = "grpc"
  endpoints = ["search.internal:50051", "192.0.2.2:50051"]
  health_check {}
  proxy { access_log = "off" }
  route "all" { match = "/search.Search/" }
}

service "payments" {
  proxied   = false
  endpoints = ["a.payments.example:443", "b.payments.example:443"]
  tls {}
  health_check { path = "/" }
}

service "store" {
  protocol  = "tcp"
  endpoints = ["192.0.2.3:5432"]
  health_check { interval = "1s" }
  proxy {
    inbound {
      listen       = "0.0.0.0:5432"
      forward_to   = "127.0.0.1:5433"
      max_requests = 10
    }
  }
}
