service "checkoutservice" {
  protocol  = "grpc"
  endpoints = ["checkoutservice:5050"]
  deadline  = "5s"

  route "place_order" {
    match = "/hipstershop.CheckoutService/PlaceOrder" # a repeat would place a second order
  }

  dependency "cartservice" { calls = ["get_cart", "empty_cart"] }
  dependency "currencyservice" { calls = ["convert"] }
  dependency "productcatalogservice" { calls = ["get_product"] }
  dependency "shippingservice" { calls = ["get_quote", "ship_order"] }

  dependency "paymentservice" {
    calls   = ["charge"]
    timeout = "3s"
  }

  # The order stands even if its confirmation is not sent.
  dependency "emailservice" {
    calls   = ["send_order_confirmation"]
    timeout = "500ms"
    circuit_breaker { open_after = 10 }
  }
}
