service "currencyservice" {
  protocol  = "grpc"
  endpoints = ["currencyservice:7000"]

  route "convert" {
    match      = "/hipstershop.CurrencyService/Convert"
    idempotent = true
  }
  route "get_supported_currencies" {
    match      = "/hipstershop.CurrencyService/GetSupportedCurrencies"
    idempotent = true
  }
}
