# Five services in a row, each asking for three attempts and each marking its errors.
# The last hop owns the retries (a = 3), and the three above it gain one each (k = 3).
#
#   xds drill policies/provenance --scenario policies/provenance/rescue.drill.hcl --trace
#
# Add --var protocol=grpc to run any scenario over gRPC.

variable "protocol" { default = "http" }

variable "provenance" {
  description = "Set it to false to see what is lost without it."
  type        = bool
  default     = true
}

variable "per_try_timeout" {
  description = "How long billing waits for each attempt on ledger."
  default     = "300ms"
}

mesh { max_amplification = 6 }

defaults {
  retry { attempts = 3 }
  retry_budget { enabled = false }
}

service "web" {
  dependency "api" { calls = ["get"] }
}

service "api" {
  provenance = var.provenance
  protocol   = var.protocol
  endpoints  = ["127.0.0.1:8081"]
  proxy { listen = "127.0.0.1:15002" }

  route "get" {
    match      = "/shop.Api/Get"
    idempotent = true
  }

  dependency "orders" { calls = ["get"] }
}

service "orders" {
  provenance = var.provenance
  protocol   = var.protocol
  endpoints  = ["127.0.0.1:8082"]
  proxy { listen = "127.0.0.1:15003" }

  route "get" {
    match      = "/shop.Orders/Get"
    idempotent = true
  }

  dependency "billing" { calls = ["get"] }
}

service "billing" {
  provenance = var.provenance
  protocol   = var.protocol
  endpoints  = ["127.0.0.1:8083"]
  proxy { listen = "127.0.0.1:15004" }

  route "get" {
    match      = "/shop.Billing/Get"
    idempotent = true
  }

  dependency "ledger" {
    calls = ["get"]
    retry { per_try_timeout = var.per_try_timeout }

    accept = { budget-off = "It is here to show what provenance does by itself." }
  }
}

service "ledger" {
  provenance = var.provenance
  protocol   = var.protocol
  endpoints  = ["127.0.0.1:8084"]
  proxy { listen = "127.0.0.1:15005" }

  route "get" {
    match      = "/shop.Ledger/Get"
    idempotent = true
  }
}
