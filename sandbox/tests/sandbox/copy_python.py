"""Copies this Python and pandas to the prefix in the first argument, and prints the path of a shim for the copy."""

import importlib.util
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path


def link(source: str, target: str) -> None:
    try:
        os.link(Path(source).resolve(), target)
    except OSError:
        shutil.copy2(source, target)


os.umask(0o022)
prefix = Path(sys.argv[1])
standard = Path(sysconfig.get_path("stdlib"))
unused = shutil.ignore_patterns("site-packages", "test", "tests", "idlelib", "config-*")
shutil.copytree(standard, prefix / sys.platlibdir / standard.name, ignore=unused, copy_function=link)
for folder in ("bin", "lib", "editable"):
    (prefix / folder).mkdir(exist_ok=True)
for library in Path(sys.base_prefix, "lib").glob("lib*.so*"):
    link(str(library), str(prefix / "lib" / library.name))
link(sys.executable, str(prefix / "bin/python"))
shim = prefix / "shim"
shim.write_text(f'#!/bin/sh\nLD_LIBRARY_PATH="{prefix}/lib" exec "{prefix}/bin/python" "$@"\n')
shim.chmod(0o755)

ask = [str(shim), "-c", "import site; print(site.getsitepackages()[0])"]
packages = Path(subprocess.check_output(ask, text=True).strip())
assert packages.is_relative_to(prefix)
pandas = importlib.util.find_spec("pandas")
assert pandas and pandas.origin
for name in ("pandas", "numpy", "numpy.libs", "dateutil", "pytz", "six.py"):
    package = Path(pandas.origin).parents[1] / name
    if package.is_dir():
        shutil.copytree(package, packages / name, ignore=unused, copy_function=link)
    elif package.exists():
        link(str(package), str(packages / name))
(packages / "editable.pth").write_text(str(prefix / "editable"))
print(shim)
