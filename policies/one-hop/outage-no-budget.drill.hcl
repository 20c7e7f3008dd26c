description = "With no budget, an outage triples the load."

traffic "no-budget" { at_once = 50 }

phase "outage" {
  fault "api" { status = 503 }
}

expect "hits" {
  service = "api"
  exactly = 150
}
expect "served" { exactly = 0 }
