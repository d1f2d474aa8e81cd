"""The `mortise` command, with the stores that are installed as wheels."""

import os
import signal
import sys
from pathlib import Path

from ._discovery import PLUGIN_PATH, wheel_directories


def main() -> None:
    command = Path(__file__).parent / "bin/mortise"
    search_path = os.pathsep.join(filter(None, [os.environ.get(PLUGIN_PATH), *wheel_directories()]))
    # Python ignores it, and the command would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execve(command, [str(command), *sys.argv[1:]], os.environ | {PLUGIN_PATH: search_path})


if __name__ == "__main__":
    main()
