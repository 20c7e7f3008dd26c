service "shipping" {
  endpoints = ["127.0.0.1:8093", "127.0.0.1:8094"]

  proxy { listen = "127.0.0.1:15004" }

  route "quote" { match = "GET /quotes/{id}" }
  route "book" {
    match           = "POST /bookings"
    idempotency_key = "Idempotency-Key"
  }
  route "track" {
    match     = "GET /track/"
    streaming = true
  }

  callers {
    circuit_breaker { max_requests = 32 }
  }
}
