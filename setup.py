"""Finds the packages. pyproject.toml cannot, because this folder is itself the package, and also holds the tests."""

from setuptools import find_packages, setup

if __name__ == "__main__":
    folders = find_packages(exclude=["tests*", "tools*"])
    setup(packages=["step1x_edit", *(f"step1x_edit.{folder}" for folder in folders)])
