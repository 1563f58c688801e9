"""An IE-QA-style model, which learns to score edits from ratings. It is built from the paper's outline alone."""
