"""Trains mini-scenes, the test model whose edits depend on context, and checks its edits."""
