"""HumanEdit."""
