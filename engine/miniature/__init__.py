"""The small test model: its weights, its codec and the instructions that it knows."""
