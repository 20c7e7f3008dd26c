service "cartservice" {
  protocol  = "grpc"
  endpoints = ["cartservice:7070"]

  route "get_cart" {
    match      = "/hipstershop.CartService/GetCart"
    idempotent = true
  }
  route "empty_cart" {
    match      = "/hipstershop.CartService/EmptyCart"
    idempotent = true
  }
  route "add_item" {
    match = "/hipstershop.CartService/AddItem" # a repeat would add it twice
  }

  dependency "redis-cart" {
    listen = "127.0.0.1:6379"
  }
}

service "redis-cart" {
  protocol  = "tcp"
  proxied   = false
  endpoints = ["redis-cart:6379"]
}
