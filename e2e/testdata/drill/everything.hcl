# Every kind of service and call. Nothing listens at these addresses, and a drill must use none of them.

mesh { max_amplification = 6 }

defaults { timeout = "10s" }

service "phone" {
  proxied = false

  dependency "front" {
    calls        = ["page"]
    app_attempts = 2
    accept       = { stacked-retries = "It is here to be drilled." }
  }
}

service "front" {
  endpoints = ["127.0.0.1:1", "127.0.0.1:2"]

  health_check {
    path     = "/healthz"
    interval = "1s"
  }
  proxy {
    inbound {
      listen     = "127.0.0.1:1"
      forward_to = "127.0.0.1:3"
      tls {
        cert_file = "/nowhere/front.crt"
        key_file  = "/nowhere/front.key"
      }
    }
  }

  route "page" { match = "GET /pages/{id}" }
  route "admin" { match = "POST /admin" }

  dependency "orders" {
    listen = "127.0.0.1:4"
    calls  = ["place", "follow"]
    during = ["page"]
    retry {}
    retry_budget { burst = 100 }
  }
  dependency "ping" {
    calls  = ["health"]
    during = ["page"]
  }
  dependency "audit" { during = ["admin"] }
  dependency "watcher" { background = true }
}

service "orders" {
  protocol  = "http2"
  endpoints = ["localhost:5"]

  route "place" {
    match           = "POST /orders"
    idempotency_key = "Idempotency-Key"
  }
  route "follow" {
    match     = "GET /follow/"
    streaming = true
  }

  dependency "db" {
    listen = "127.0.0.1:6"
    during = ["place"]
  }
  dependency "bank" { during = ["place"] }
}

service "db" {
  protocol  = "tcp"
  proxied   = false
  endpoints = ["127.0.0.1:7"]
}

service "bank" {
  proxied   = false
  endpoints = ["localhost:8"]
  tls { ca_file = "/nowhere/ca.pem" }
}

service "ping" {
  protocol  = "grpc"
  endpoints = ["127.0.0.1:9"]

  health_check { interval = "1s" }

  route "health" { match = "/grpc.health.v1.Health/Check" }

  dependency "pong" {}
}

service "pong" {
  discovery "file" { path = "nowhere.endpoints" }

  dependency "ping" { calls = ["health"] }
}

service "watcher" {
  endpoints = ["127.0.0.1:10"]
  proxy { mode = "observe" }

  dependency "audit" {
    retry {}
  }
}

service "audit" {
  endpoints = ["127.0.0.1:11"]
}
