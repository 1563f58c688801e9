"""How long users wait for everything but the model, and how much RAM a photo takes."""
