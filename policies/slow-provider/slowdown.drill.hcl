description = "A provider slows from 20ms to 120ms for ten seconds."

traffic "checkout" { rate = 50 }

stub "provider" {
  slots        = 4
  service_time = "20ms"
}

phase "healthy" { duration = "2s" }

phase "slow" {
  duration = "10s"

  fault "provider" { service_time = "120ms" }

  # Four slots of 120ms can serve 333 of these 500 requests at best, and serve about 287 on a quiet machine.
  expect "served" { at_least = 230 }
  expect "amplification" { at_most = 0.7 }
  expect "latency_p50" { at_most = "200ms" }
  expect "retries" {
    service = "provider"
    exactly = 0
  }

  expect "hits" {
    arm      = "unguarded"
    service  = "provider"
    at_least = 1300
  }
  expect "served" {
    arm     = "unguarded"
    at_most = 100
  }
}

phase "recovered" {
  duration = "4s"

  expect "recovery" { at_most = "200ms" }
  expect "recovery" {
    arm     = "unguarded"
    at_most = "1s"
  }
}
