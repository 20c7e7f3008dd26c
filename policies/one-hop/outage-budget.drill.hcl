description = "A budget holds an outage to a few more attempts."

traffic "budget" { at_once = 50 }

phase "outage" {
  fault "api" { status = 503 }
}

# Ten saved tokens, and up to five earned meanwhile. Workers that race can each overdraw by one.
expect "hits" {
  service  = "api"
  at_least = 60
  at_most  = 65 + (drill.workers - 1)
}
expect "served" { exactly = 0 }
