service "details" {
  endpoints = ["details:9080"]

  route "get" { match = "GET /details/{id}" }
}
