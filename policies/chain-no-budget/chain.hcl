# The chain with its retry budgets off, to show what ownership does by itself.
#
#   xds drill policies/chain-no-budget --scenario policies/chain-no-budget/outage.drill.hcl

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
    accept = { budget-off = "This mesh shows ownership with no help from a budget." }
  }
}

service "ledger" {
  endpoints = ["127.0.0.1:8084"]
  proxy { listen = "127.0.0.1:15005" }
}
