"""Run every benchmark, or those that are named, one after another. The output is Markdown."""

import subprocess
import sys
from pathlib import Path

if __name__ == "__main__":
    for script in sorted(Path(__file__).parent.glob("*.py")):
        if script.stem in sys.argv[1:] or (len(sys.argv) == 1 and script.stem != "run"):
            print(f"\n## {script.stem}\n", flush=True)
            subprocess.run([sys.executable, script], check=True)
