service "reviews" {
  endpoints = ["reviews:9080"]

  route "get" { match = "GET /reviews/{id}" }

  dependency "ratings" {
    calls   = ["get"]
    timeout = "10s"
    retry { attempts = 2 }
  }
}
