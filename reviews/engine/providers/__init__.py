"""Model calls: logging, limits, pausing, budgets and estimates."""
