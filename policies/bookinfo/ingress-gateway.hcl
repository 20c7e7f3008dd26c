service "ingress-gateway" {
  proxy { edge = true }

  dependency "productpage" {
    calls = ["page", "api", "session", "static"]
  }
}
