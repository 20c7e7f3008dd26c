description = "One owner and no budget: three attempts a request, however long the chain."

traffic "web" { at_once = 10 }

phase "outage" {
  fault "ledger" { status = 503 }
}

expect "hits" {
  service = "ledger"
  exactly = 30
}
