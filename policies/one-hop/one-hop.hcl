# One service and three callers, each with another idea of retrying.
# Every scenario here sends fifty requests at once through one of them.
#
#   xds drill policies/one-hop --scenario policies/one-hop/outage-budget.drill.hcl

service "api" {
  endpoints = ["127.0.0.1:8081"]
  proxy { listen = "127.0.0.1:15004" }
}

service "no-retries" {
  dependency "api" {}
}

service "no-budget" {
  proxy { listen = "127.0.0.1:15002" }

  dependency "api" {
    retry { attempts = 3 }
    retry_budget { enabled = false }

    accept = { budget-off = "It is here to be compared with the caller that has one." }
  }
}

service "budget" {
  proxy { listen = "127.0.0.1:15003" }

  dependency "api" {
    retry { attempts = 3 }
    retry_budget {
      percent = 10
      burst   = 10
    }
  }
}
