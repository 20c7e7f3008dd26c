# Five services in a row, each of whose teams asked for three attempts.
# Left alone, 10 requests become 10 x 3 x 3 x 3 x 3 = 810 at ledger.
#
#   xds drill policies/chain --fail ledger --requests 10
#
# Each proxy has a port of its own, so that all of them can run on one machine.

defaults {
  retry { attempts = 3 }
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

  dependency "ledger" {}
}

service "ledger" {
  endpoints = ["127.0.0.1:8084"]
  proxy { listen = "127.0.0.1:15005" }
}
