"""Build minilin.pyz: one file to hand out, which runs as `python minilin.pyz demo`."""

import sys
import zipfile
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1] / "minilin"
START = "from minilin.cli.main import script\n\nscript()\n"

target = sys.argv[1] if len(sys.argv) > 1 else "minilin.pyz"
with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
    archive.writestr("__main__.py", START)
    for path in [PACKAGE.with_name("LICENSE"), *sorted(PACKAGE.rglob("*"))]:
        if path.is_file() and "__pycache__" not in path.parts:
            archive.write(path, path.relative_to(PACKAGE.parent))
print(f"Wrote {target}")
