# A small shop, with a file for each team.
#
#   xds explain policies/shop --service checkout
#   xds drill policies/shop --fail shipping

mesh {
  retry_owner       = "nearest"
  max_amplification = 3
}

defaults {
  timeout          = "2s"
  connect_attempts = 2
}
