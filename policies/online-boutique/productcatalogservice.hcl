service "productcatalogservice" {
  protocol  = "grpc"
  endpoints = ["productcatalogservice:3550"]

  route "get_product" {
    match      = "/hipstershop.ProductCatalogService/GetProduct"
    idempotent = true
  }
  route "list_products" {
    match      = "/hipstershop.ProductCatalogService/ListProducts"
    idempotent = true
  }
}
