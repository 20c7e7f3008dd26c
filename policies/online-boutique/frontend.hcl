service "frontend" {
  endpoints = ["frontend:80"]
  deadline  = "6s"

  proxy { edge = true }

  route "home" { match = "GET /{$}" }
  route "product" { match = "GET /product/{id}" }
  route "view_cart" { match = "GET /cart" }
  route "add_to_cart" { match = "POST /cart" }
  route "checkout" { match = "POST /cart/checkout" }
  route "set_currency" { match = "POST /setCurrency" }

  dependency "cartservice" { calls = ["get_cart", "add_item", "empty_cart"] }
  dependency "currencyservice" { calls = ["convert", "get_supported_currencies"] }
  dependency "productcatalogservice" { calls = ["get_product", "list_products"] }
  dependency "recommendationservice" { calls = ["list_recommendations"] }
  dependency "shippingservice" { calls = ["get_quote"] }

  dependency "checkoutservice" {
    calls  = ["place_order"]
    during = ["checkout"]
  }

  # A page is better without an ad than late.
  dependency "adservice" {
    calls   = ["get_ads"]
    timeout = "100ms"
    retry { attempts = 1 }
  }
}
