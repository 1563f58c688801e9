"""People's ratings: user studies, and how well scores agree with them."""
