# A checkout that depends on a provider with room for four requests at a time.
#
#   xds drill policies/slow-provider --scenario policies/slow-provider/slowdown.drill.hcl --report drill.html

service "checkout" {
  dependency "provider" {
    timeout = "850ms"

    retry {
      attempts        = 3
      per_try_timeout = "300ms"
    }
    retry_budget {
      percent = 10
      burst   = 10
    }
    circuit_breaker { max_requests = 4 }
  }
}

service "provider" {
  proxied   = false
  endpoints = ["127.0.0.1:8081"]
}
