"""The noise schedule, guidance, and the samplers for each speed preset."""
