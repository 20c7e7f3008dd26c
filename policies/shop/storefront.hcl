service "storefront" {
  deadline = "2s"

  route "product" { match = "GET /products/{id}" }
  route "buy" { match = "POST /buy" }

  dependency "catalog" {
    calls  = ["get"]
    during = ["product"]

    retry { per_try_timeout = "300ms" }
  }

  # No retries here: checkout's calls to shipping are nearer the failure, and own the path.
  dependency "checkout" {
    calls  = ["place_order"]
    during = ["buy"]
  }
}
