service "catalog" {
  protocol  = "grpc"
  endpoints = ["127.0.0.1:8091"]

  proxy { listen = "127.0.0.1:15002" }

  route "get" {
    match      = "/shop.Catalog/GetProduct"
    idempotent = true # gRPC is retried only where it is declared safe
  }
}
