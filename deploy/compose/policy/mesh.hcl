# An edit here takes effect at once. "docker compose exec xds xds status" says whether it has.

service "web" {
  dependency "api" {
    timeout = "2s"
    retry {
      attempts        = 3
      per_try_timeout = "500ms"
    }
  }
}

service "api" {
  proxied   = false
  endpoints = ["api:8080"]
}
