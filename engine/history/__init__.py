"""A retouched photo: its untouched original, and an ordered list of edits that each stay apart and reversible."""
