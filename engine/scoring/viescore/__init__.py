"""VIEScore, and ranking edits by it."""
