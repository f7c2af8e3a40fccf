"""Prints, as JSON, where this Python's parts are, or exits with the reason why it will not do."""

import sys

# The current folder comes first under -c, and a file there must not stand in for a module.
sys.path[:] = [folder for folder in sys.path if folder]


def main() -> None:
    if sys.hexversion < 0x030A0000:
        sys.exit("it is Python " + sys.version.split()[0])

    import importlib.util
    import json
    import site
    import sysconfig
    from importlib.machinery import PathFinder
    from pathlib import Path

    # Never a prefix as a whole: that can be a project's folder, a home folder or /usr.
    standard = Path(sysconfig.get_path("stdlib"))
    packages = [*site.getsitepackages(), site.getusersitepackages()]
    modules = [folder for folder in sys.path if folder in packages or standard in (Path(folder), Path(folder).parent)]
    modules += [folder for folder in sys.path if Path(folder).name == "lib-dynload" and folder not in modules]
    if not PathFinder.find_spec("pandas", modules):
        sys.exit("it has no pandas")
    if not importlib.util.find_spec("_ctypes"):
        sys.exit("it was built without ctypes")

    maps = [line.split(maxsplit=5) for line in Path("/proc/self/maps").read_text().splitlines()]
    loaded = {Path(fields[5]) for fields in maps if len(fields) == 6 and ".so" in Path(fields[5]).name}
    system = {file.parent for file in loaded if file.name.startswith(("libc.so", "libc-", "ld-"))}
    own = next((file.parent for file in loaded if file.name.startswith("libpython")), None)
    others = {Path(sys.base_prefix, "lib"), Path(sys.prefix, "lib"), Path("/usr/lib"), Path("/usr/local/lib")} - system
    libraries = {file.resolve() for folder in others for file in [*folder.glob("*.so"), *folder.glob("*.so.*")]}
    readable = [
        sys.executable,
        Path(sys.prefix, "pyvenv.cfg"),
        *modules,
        *system,
        *(file for file in loaded | libraries if file.is_file() and file.parent not in system),
        *(sysconfig.get_config_var("TZPATH") or "").split(":"),
        "/usr/share/zoneinfo",
        "/etc/ld.so.cache",
        "/dev/urandom",
    ]
    installation = {
        "executable": sys.executable,
        "modules": modules,
        "library_folder": own and str(own),
        "readable": sorted({str(path) for path in readable if path and Path(str(path)).exists()}),
    }
    print(json.dumps(installation))


if __name__ == "__main__":
    main()
