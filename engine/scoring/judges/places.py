"""Where the user describes judges."""

FILE_NAME = "judges.yaml"
VARIABLES = {name: f"STEP1X_JUDGE_{name.upper()}" for name in ("url", "model", "key", "protocol")}
