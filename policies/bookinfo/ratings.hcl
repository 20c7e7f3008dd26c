service "ratings" {
  endpoints = ["ratings:9080"]

  route "get" { match = "GET /ratings/{id}" }
}
