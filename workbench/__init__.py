"""What runs around workflows: the command line, benchmarks and training."""
