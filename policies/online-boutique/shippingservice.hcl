service "shippingservice" {
  protocol  = "grpc"
  endpoints = ["shippingservice:50051"]

  route "get_quote" {
    match      = "/hipstershop.ShippingService/GetQuote"
    idempotent = true
  }
  route "ship_order" {
    match = "/hipstershop.ShippingService/ShipOrder" # a repeat would ship twice
  }
}
