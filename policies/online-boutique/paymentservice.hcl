service "paymentservice" {
  protocol  = "grpc"
  endpoints = ["paymentservice:50051"]

  route "charge" {
    match = "/hipstershop.PaymentService/Charge" # a repeat would charge the card twice
  }

  callers {
    circuit_breaker { max_requests = 64 }
  }
}
