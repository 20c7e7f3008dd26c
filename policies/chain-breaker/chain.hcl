# The chain with no retry budgets, and a circuit breaker in front of ledger.
#
#   xds drill policies/chain-breaker --scenario policies/chain-breaker/outage.drill.hcl

defaults {
  retry { attempts = 3 }
  retry_budget { enabled = false }
}

service "web" {
  dependency "api" {}
}

service "api" {
  endpoints = ["127.0.0.1:8081"]
  proxy { listen = "127.0.0.1:15002" }

  dependency "orders" {}
}

service "orders" {
  endpoints = ["127.0.0.1:8082"]
  proxy { listen = "127.0.0.1:15003" }

  dependency "billing" {}
}

service "billing" {
  endpoints = ["127.0.0.1:8083"]
  proxy { listen = "127.0.0.1:15004" }

  dependency "ledger" {
    circuit_breaker {
      open_after = 5
      open_for   = "2s"
    }

    accept = { budget-off = "This mesh shows the breaker with no help from a budget." }
  }
}

service "ledger" {
  endpoints = ["127.0.0.1:8084"]
  proxy { listen = "127.0.0.1:15005" }
}
