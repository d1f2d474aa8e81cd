"""These tests run the execution provider in ONNX Runtime: the oldest release that it serves, and the newest."""

import os
import sys

from harness import BUILD

sys.path.insert(0, str(BUILD / "python"))
os.environ.pop("MORTISE_PLUGIN_PATH", None)
