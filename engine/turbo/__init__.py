"""The speed turbo: edit a small draft, and then draw at full size only what the draft changed."""
