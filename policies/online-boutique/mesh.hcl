# Online Boutique, with a file for each team. The calls are those that the source of
# GoogleCloudPlatform/microservices-demo (Apache-2.0, commit 34ffea9) can make, model-derived
# from it. The 100ms for ads is the application's own; the other times are examples.
#
#   xds explain policies/online-boutique --service checkoutservice
#   xds graph policies/online-boutique > boutique.svg

mesh {
  max_amplification = 3
}

# Every call asks for retries. Only methods that their owners declare safe get
# them, and only on the hop nearest the failure.
defaults {
  timeout          = "2s"
  connect_attempts = 2

  retry {
    attempts        = 3
    per_try_timeout = "500ms"
  }
}
