description = "Every request fails twice. The budget spares the service, and most requests pay for it."

traffic "budget" { at_once = 50 }

phase "flapping" {
  fault "api" {
    status         = 503
    first_attempts = 2
  }
}

# Ten saved tokens, and up to five earned meanwhile. Workers that race can each overdraw by one.
expect "hits" {
  service  = "api"
  at_least = 60
  at_most  = 65 + (drill.workers - 1)
}
expect "served" { at_most = 7 + (drill.workers - 1) }
