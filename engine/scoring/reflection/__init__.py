"""v1.2's thinking (rewrite the instruction first) and reflection (judge the edit, then refine or retry it)."""
