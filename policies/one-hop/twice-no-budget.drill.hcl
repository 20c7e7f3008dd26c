description = "Every request fails twice. All are served, at three times the load."

traffic "no-budget" { at_once = 50 }

phase "flapping" {
  fault "api" {
    status         = 503
    first_attempts = 2
  }
}

expect "hits" {
  service = "api"
  exactly = 150
}
expect "served" { exactly = 50 }
