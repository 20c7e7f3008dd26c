description = "The last service fails, while the others lie about it or lose the headers."
arms        = ["policy"]

traffic "web" { at_once = 10 }

# While the count is forwarded, false marks reach a + k and no more.
phase "all-claim-it" {
  fault "api" { mark = "own" }
  fault "orders" { mark = "own" }
  fault "billing" { mark = "own" }
  fault "ledger" { fail = true }

  expect "hits" {
    service = "ledger"
    exactly = 60
  }
}

# Where headers are missing, the owner retries and nobody else.
phase "stripped-at-api" {
  fault "api" {
    count = "stripped"
    mark  = "stripped"
  }
  fault "ledger" { fail = true }

  expect "hits" {
    service = "ledger"
    exactly = 30
  }
}

phase "stripped-at-orders" {
  fault "orders" {
    count = "stripped"
    mark  = "stripped"
  }
  fault "ledger" { fail = true }

  expect "hits" {
    service = "ledger"
    exactly = 30
  }
}

phase "stripped-at-billing" {
  fault "billing" {
    count = "stripped"
    mark  = "stripped"
  }
  fault "ledger" { fail = true }

  expect "hits" {
    service = "ledger"
    exactly = 30
  }
}

phase "stripped-at-ledger" {
  fault "ledger" {
    fail = true
    mark = "stripped"
  }

  expect "hits" {
    service = "ledger"
    exactly = 30
  }
}

phase "stripped-everywhere" {
  fault "api" {
    count = "stripped"
    mark  = "stripped"
  }
  fault "orders" {
    count = "stripped"
    mark  = "stripped"
  }
  fault "billing" {
    count = "stripped"
    mark  = "stripped"
  }
  fault "ledger" {
    fail = true
    mark = "stripped"
  }

  expect "hits" {
    service = "ledger"
    exactly = 30
  }
}

phase "garbled" {
  fault "billing" {
    count = "garbled"
    mark  = "garbled"
  }
  fault "ledger" { fail = true }

  expect "hits" {
    service = "ledger"
    exactly = 30
  }
}

# False marks, and the count lost just above the owner: a x (k + 1).
phase "worst" {
  fault "api" { mark = "own" }
  fault "orders" { mark = "own" }
  fault "billing" {
    count = "stripped"
    mark  = "own"
  }
  fault "ledger" { fail = true }

  expect "hits" {
    service = "ledger"
    exactly = 120
  }
}
