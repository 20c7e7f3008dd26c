description = "A service says that a retry cannot help, and no hop makes one."
arms        = ["policy"]

traffic "web" { one_at_a_time = 5 }

phase "middle" {
  fault "orders" {
    fail           = true
    not_retryable  = true
    first_attempts = 1
  }

  expect "hits" {
    service = "orders"
    exactly = 5
  }
}

# Not even the owner retries it.
phase "leaf" {
  fault "ledger" {
    fail          = true
    not_retryable = true
  }

  expect "hits" {
    service = "ledger"
    exactly = 5
  }
}
