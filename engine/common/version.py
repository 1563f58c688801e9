"""The pack's version, which `step1x doctor` and the files that the pack writes name."""

VERSION = "0.2.0"  # the Comfy Registry reads it from pyproject.toml, so a test checks that the two agree
