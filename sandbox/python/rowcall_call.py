"""A call's process: gives up what the host could do, then reads the code and runs it as a notebook would."""

import ast
import ctypes
import errno
import linecache
import os
import resource
import signal
import struct
import sys
import tempfile
import traceback
import types
from typing import NamedTuple, NoReturn

MAX_OPEN_FILES = 64
FILENAME = "<code>"

# Exit codes, which call.rs explains to the model.
RAISED = 1
OUT_OF_MEMORY = 101
FILE_TOO_LARGE = 102
DENIED = 103

# The same on x86-64 and ARM64.
SYS_CLOSE_RANGE = 436
SYS_LANDLOCK_RESTRICT_SELF = 446
PR_SET_PDEATHSIG = 1
PR_SET_SECCOMP = 22
SECCOMP_MODE_FILTER = 2

libc = ctypes.CDLL(None, use_errno=True)
syscall, prctl = libc.syscall, libc.prctl


class Request(NamedTuple):
    address_space: int
    file_bytes: int
    life: int
    talk: int
    folder: int
    ruleset: int


def main(request: Request, host: int, call_filter: bytes, variables: dict[str, object]) -> NoReturn:
    status = RAISED
    try:
        for standard in range(3):
            os.dup2(request.talk, standard)
        confine(request, host, call_filter)
        os.write(1, b"\0")
        status = run(b"".join(iter(lambda: os.read(0, 1 << 16), b"")).decode(), variables)
    except MemoryError:
        status = OUT_OF_MEMORY
    except Exception:
        traceback.print_exc()
    finally:
        # Whatever happens, this process must not return into the host's loop.
        os._exit(status)


def confine(request: Request, host: int, call_filter: bytes) -> None:
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    kernel(prctl, PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != host:
        raise ProcessLookupError("the host has ended")
    os.fchdir(request.folder)
    tempfile.tempdir = os.getcwd()  # noqa: PTH109 - a string is needed
    kernel(syscall, SYS_LANDLOCK_RESTRICT_SELF, request.ruleset, 0)
    kernel(syscall, SYS_CLOSE_RANGE, 3, 0xFFFFFFFF, 0)
    for kind, limit in (
        (resource.RLIMIT_AS, min(request.address_space, sys.maxsize)),
        (resource.RLIMIT_FSIZE, request.file_bytes),
        (resource.RLIMIT_NOFILE, MAX_OPEN_FILES),
        (resource.RLIMIT_CORE, 0),
    ):
        inherited = resource.getrlimit(kind)[1]
        lowest = limit if inherited == resource.RLIM_INFINITY else min(limit, inherited)
        resource.setrlimit(kind, (lowest, lowest))
    program = struct.pack("HP", len(call_filter) // 8, address(call_filter))
    kernel(prctl, PR_SET_SECCOMP, SECCOMP_MODE_FILTER, address(program))


def address(data: bytes) -> int:
    return ctypes.c_void_p.from_buffer(ctypes.c_char_p(data)).value or 0


def kernel(function: "ctypes._NamedFuncPointer", *arguments: int) -> None:
    if function(*map(ctypes.c_ulong, arguments)) != 0:
        raise OSError(ctypes.get_errno(), f"{function.__name__}({arguments[0]}): {os.strerror(ctypes.get_errno())}")


def run(code: str, variables: dict[str, object]) -> int:
    # A real module, because pickle and dataclasses look classes up in it.
    module = sys.modules["__main__"] = types.ModuleType("__main__")
    vars(module).update(variables, exit=sys.exit, quit=sys.exit, display=print)
    sys.argv = [FILENAME]
    linecache.cache[FILENAME] = (len(code), None, [line + "\n" for line in code.split("\n")], FILENAME)
    try:
        evaluate(code, vars(module))
    except SystemExit as stop:
        if stop.code in (None, 0):
            return 0
        print(f"SystemExit: {stop.code}", file=sys.__stderr__)
        return RAISED
    except BaseException as error:
        report(error)
        return exit_code(error)
    return 0


def evaluate(code: str, variables: dict[str, object]) -> None:
    tree = compile(code, FILENAME, "exec", ast.PyCF_ONLY_AST)
    assert isinstance(tree, ast.Module)
    last = tree.body[-1].value if tree.body and isinstance(tree.body[-1], ast.Expr) else None
    if last:
        tree.body.pop()
    exec(compile(tree, FILENAME, "exec"), variables)
    value = eval(compile(ast.Expression(last), FILENAME, "eval"), variables) if last else None
    names = {node.id for node in ast.walk(last) if isinstance(node, ast.Name)} if last else set()
    if value is None and not {"print", "result"} <= names:
        value = variables.get("result")
    if value is not None:
        print(value)


def report(error: BaseException) -> None:
    """Prints the traceback with only the code's own frames: the model pays for every line of pandas' insides."""
    summary = traceback.TracebackException.from_exception(error, lookup_lines=False)
    summary.stack[:] = [frame for frame in summary.stack if frame.filename == FILENAME]
    print("".join(summary.format(chain=False)), end="", file=sys.__stderr__)


def exit_code(error: BaseException) -> int:
    # urllib wraps the error of a socket.
    cause = getattr(error, "reason", error)
    number = cause.errno if isinstance(cause, OSError) else None
    if isinstance(error, MemoryError) or number == errno.ENOMEM:
        return OUT_OF_MEMORY
    if number == errno.EFBIG:
        return FILE_TOO_LARGE
    no_lookup = type(cause).__name__ == "gaierror"
    no_thread = isinstance(error, RuntimeError) and error.args == ("can't start new thread",)
    return DENIED if isinstance(cause, PermissionError) or no_lookup or no_thread else RAISED
