"""Finding numbers, dates, addresses and equations in prose."""
