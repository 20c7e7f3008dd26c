description = "Ten requests go down four hops, and the last service fails every attempt."

traffic "web" { at_once = 10 }

phase "outage" {
  fault "ledger" { status = 503 }
}

expect "hits" {
  arm     = "unguarded"
  service = "ledger"
  exactly = 810
}

# Ten first attempts, ten saved tokens, and one earned meanwhile. Workers that race can each overdraw by one.
expect "hits" {
  service  = "ledger"
  at_least = 20
  at_most  = 21 + (drill.workers - 1)
}
