description = "Five requests fail once, and retries rescue them."

traffic "no-budget" { at_once = 50 }

phase "blip" {
  fault "api" {
    status         = 503
    requests       = 5
    first_attempts = 1
  }
}

expect "hits" {
  service = "api"
  exactly = 55
}
expect "served" { exactly = 50 }
