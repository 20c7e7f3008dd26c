description = "The last service fails every attempt. Its caller retries, and no hop above does."

traffic "web" { at_once = 10 }

phase "outage" {
  fault "ledger" { fail = true }

  expect "hits" {
    service = "ledger"
    exactly = 30
  }
  expect "hits" {
    service = "billing"
    exactly = 10
  }
  expect "hits" {
    arm     = "unguarded"
    service = "ledger"
    exactly = 810
  }
}
