description = "A service in the middle fails by its own fault, and its direct caller retries once."
arms        = ["policy"]

traffic "web" { one_at_a_time = 5 }

phase "blip" {
  fault "orders" {
    fail           = true
    first_attempts = 1
  }

  expect "served" { exactly = 5 }
  expect "hits" {
    service = "orders"
    exactly = 10
  }
  expect "hits" {
    service = "api"
    exactly = 5
  }
}

phase "crash" {
  fault "orders" {
    reset          = true
    after_calls    = true
    first_attempts = 1
  }

  expect "served" { exactly = 5 }
}

# One retry, and then the error is relayed.
phase "outage" {
  fault "orders" { fail = true }

  expect "hits" {
    service = "orders"
    exactly = 10
  }
  expect "hits" {
    service = "api"
    exactly = 5
  }
}
