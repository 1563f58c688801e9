"""The miniature's files."""

from step1x_edit.engine.releases import BUILT_IN

MODEL_FILE, CODEC_FILE = BUILT_IN["mini"].model_file, BUILT_IN["mini"].codec_file
