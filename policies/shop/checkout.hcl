service "checkout" {
  endpoints = ["127.0.0.1:8092"]
  deadline  = "900ms"
  reserve   = "50ms"

  proxy { listen = "127.0.0.1:15003" }

  route "place_order" {
    match           = "POST /orders"
    idempotency_key = "Idempotency-Key"
  }

  # No timeout is stated, so these calls get 900ms - 50ms.
  dependency "shipping" {
    calls = ["quote", "book"]

    retry {
      attempts        = 3
      per_try_timeout = "300ms"
    }
    circuit_breaker { open_after = 20 }

    route "book" {
      timeout = "600ms"
      retry { attempts = 2 }
    }
  }

  dependency "orders-db" {
    listen = "127.0.0.1:15432"
  }
}

service "orders-db" {
  protocol  = "tcp"
  proxied   = false
  endpoints = ["127.0.0.1:5432"]
}
