service "adservice" {
  protocol  = "grpc"
  endpoints = ["adservice:9555"]

  route "get_ads" {
    match      = "/hipstershop.AdService/GetAds"
    idempotent = true
  }
}
