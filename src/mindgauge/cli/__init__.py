"""The command line: it parses and prints, and holds no logic."""

import atexit
import gc
import io
import json
import logging
import os
import sys
import traceback

from mindgauge.cli.commands import app
from mindgauge.cli.terminal import Exit, Finished, Notices, say
from mindgauge.errors import CannotWrite, InputError


def main() -> None:
    # Our matrices are small, so further threads would only spin. Together with rarer sweeps for
    # garbage, of which a run makes little, this saves a fifth of a short run's CPU.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # A name may not fit the terminal's encoding.
        sys.stdout.reconfigure(errors="backslashreplace")
    logger = logging.getLogger("mindgauge")
    logger.handlers = [Notices()]
    logger.setLevel(logging.INFO)
    logger.propagate = False
    try:
        app(prog_name="mindgauge")
    except Finished as finished:
        sys.exit(finished.code)
    except (InputError, CannotWrite) as error:
        say(f"Error: {error}", style="red")
        if "--json" in sys.argv:
            print(json.dumps({"error": str(error)}))
        sys.exit(Exit.BAD_INPUT if isinstance(error, InputError) else Exit.INCOMPLETE)
    except KeyboardInterrupt:
        sys.exit(Exit.INTERRUPTED)
    except SystemExit as stop:
        # Libraries exit 1 on a closed pipe, and to a CI script 1 means a failed gate.
        sys.exit(Exit.INTERNAL if stop.code == 1 else stop.code)
    except Exception:
        say(traceback.format_exc())
        say("This is a fault in mindgauge. Every finished call is stored.", style="red")
        sys.exit(Exit.INTERNAL)
