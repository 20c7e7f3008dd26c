description = "While ledger fails, billing, which can do without it, fails once by its own fault."
arms        = ["policy"]

traffic "web" { at_once = 10 }

stub "billing" { optional = ["ledger"] }

# The optional call is not blamed, so orders retries. That retry gets one attempt on ledger.
phase "both-fail" {
  fault "ledger" { fail = true }
  fault "billing" {
    fail           = true
    after_calls    = true
    first_attempts = 1
  }

  expect "served" { exactly = 10 }
  expect "hits" {
    service = "ledger"
    exactly = 40
  }
}
