# Bookinfo, with a file for each team. The calls, productpage's 2 attempts of 3s and reviews' 10s
# are those of samples/bookinfo in istio/istio (Apache-2.0, commit 86c9f01), model-derived from its source.
#
# Those are left as they are, and reviews asks its proxy to retry, so validate has two warnings to show:
#
#   xds validate policies/bookinfo

defaults {
  connect_attempts = 2
}
