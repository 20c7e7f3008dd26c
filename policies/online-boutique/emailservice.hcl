service "emailservice" {
  protocol  = "grpc"
  endpoints = ["emailservice:5000"]

  route "send_order_confirmation" {
    match = "/hipstershop.EmailService/SendOrderConfirmation" # a repeat would send a second message
  }
}
