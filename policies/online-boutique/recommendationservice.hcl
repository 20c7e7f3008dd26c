service "recommendationservice" {
  protocol  = "grpc"
  endpoints = ["recommendationservice:8080"]

  route "list_recommendations" {
    match      = "/hipstershop.RecommendationService/ListRecommendations"
    idempotent = true
  }

  dependency "productcatalogservice" { calls = ["list_products"] }
}
