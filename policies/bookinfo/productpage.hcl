service "productpage" {
  endpoints = ["productpage:9080"]

  route "page" { match = "/productpage" }
  route "api" { match = ["/api/v1/products", "/api/v1/products/"] }
  route "session" { match = ["/login", "/logout"] }
  route "static" { match = "/static/" }

  dependency "details" {
    calls  = ["get"]
    during = ["page", "api"]
    retry { attempts = 2 }
  }

  dependency "ratings" {
    calls  = ["get"]
    during = ["api"]
    retry { attempts = 2 }
  }

  # The application itself tries twice.
  dependency "reviews" {
    calls        = ["get"]
    during       = ["page", "api"]
    app_attempts = 2
    timeout      = "3s"
  }
}
