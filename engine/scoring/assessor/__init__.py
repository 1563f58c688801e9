"""An IE-QA-style model that learns from people's ratings to score edits. It is based only on the paper's outline."""
