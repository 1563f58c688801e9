"""Errors, options, atomic writes, hashes and text files, which every other part uses."""
