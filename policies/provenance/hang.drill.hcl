description = "The last service hangs, so no mark comes from it."
arms        = ["policy"]

traffic "web" { at_once = 10 }

stub "ledger" { ignore_cancellation = true } # or it would answer when its time was up

phase "true-marks" {
  fault "ledger" { hang = true }

  expect "hits" {
    service = "ledger"
    exactly = 30
  }
}

# a + k for each request.
phase "false-marks" {
  fault "api" { mark = "own" }
  fault "orders" { mark = "own" }
  fault "billing" { mark = "own" }
  fault "ledger" { hang = true }

  expect "hits" {
    service = "ledger"
    exactly = 60
  }
}
