description = "With no retries, an outage adds no load."

traffic "no-retries" { at_once = 50 }

phase "outage" {
  fault "api" { status = 503 }
}

expect "hits" {
  service = "api"
  exactly = 50
}
expect "served" { exactly = 0 }
