service "loadgenerator" {
  proxied = false

  dependency "frontend" {
    calls = ["home", "product", "view_cart", "add_to_cart", "checkout", "set_currency"]
  }
}
