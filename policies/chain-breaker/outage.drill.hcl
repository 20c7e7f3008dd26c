description = "Five failed calls open the breaker, which then lets one probe through each open_for."

# Unguarded, each of these requests would spend over a second on its 81 attempts.
arms = ["policy"]

phase "opening" {
  traffic "web" { one_at_a_time = 10 }
  fault "ledger" { status = 503 }

  expect "hits" {
    service = "ledger"
    exactly = 15
  }
}

phase "open" { duration = "2100ms" }

phase "first-probe" {
  traffic "web" { one_at_a_time = 10 }
  fault "ledger" { status = 503 }

  expect "hits" {
    service = "ledger"
    exactly = 1
  }
}

phase "still-open" { duration = "2100ms" }

phase "second-probe" {
  traffic "web" { one_at_a_time = 10 }
  fault "ledger" { status = 503 }

  expect "hits" {
    service = "ledger"
    exactly = 1
  }
}
