"""The stages of an edit, in order: encode, connect, sample (in `engine/sampling/`) and decode."""
