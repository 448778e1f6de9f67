# Makes just-bash's Python behave like `python3`. By default, just-bash indents a script into its own wrapper script,
# exposes the container's files under /host through a few patched functions, and outputs only complete lines of text.
# python.ts provides `wrapper`, the wrapper script's globals, and `request`, the command line.
import binascii, builtins, errno, glob, io, os, pathlib, shutil, sys, types

def undo_patches():
    for module in (builtins, os, os.path, glob, io, shutil):
        for name, value in list(vars(module).items()):
            if isinstance(value, types.FunctionType) and value.__name__.startswith("_redir_"):
                setattr(module, name, wrapper[value.__name__.replace("_redir_", "_orig_")])
    for name, value in list(vars(pathlib.Path).items()):
        if name.startswith("_orig_"):
            setattr(pathlib.Path, name.removeprefix("_orig_"), value)
    del sys.modules["jb_http"]

def link_container_paths():
    for name in os.listdir("/host"):
        if os.path.exists("/" + name):
            os.rename("/" + name, "/lib/" + name)
        os.symlink("/host/" + name, "/" + name)

    def strip_host_prefix(get_path):
        def get_container_path(*args, **options):
            path = get_path(*args, **options)
            return path[5:] if isinstance(path, str) and path.startswith("/host/") else path
        return get_container_path

    os.getcwd = strip_host_prefix(os.getcwd)
    os.path.realpath = strip_host_prefix(os.path.realpath)

def add_directory_support(rename):
    def rename_path(source, target, **options):
        if not os.path.isdir(source):
            return rename(source, target, **options)
        shutil.copytree(source, target)
        shutil.rmtree(source)
    return rename_path

def raise_processes_unsupported(*args):
    raise OSError(errno.ENOTSUP, "emscripten does not support processes.")

class Base64Output(io.RawIOBase):
    def __init__(self, descriptor):
        self.descriptor, self.remaining_bytes = descriptor, request["maxFileBytes"]
    def writable(self):
        return True
    def fileno(self):
        return self.descriptor
    def write(self, data, write=os.write, encode=binascii.b2a_base64):
        chunk = bytes(data[:65536])
        self.remaining_bytes -= len(chunk)
        if self.remaining_bytes < 0:
            write(2, b"python3: output size limit exceeded\n")
            os._exit(1)
        write(self.descriptor, b"\x1e" + encode(chunk))
        return len(chunk)

def open_output_stream(descriptor, errors):
    return io.TextIOWrapper(io.BufferedWriter(Base64Output(descriptor)), encoding="utf-8", errors=errors)

def report_unsupported(feature):
    os.write(2, b"\x1f" + feature.encode() + b"\n")

def exit_with_usage_error(message):
    print(message, file=sys.stderr)
    sys.exit(2)

def run_command_line(args):
    main = sys.modules["__main__"] = types.ModuleType("__main__")
    while args and args[0].startswith("-") and args[0] != "-":
        flags = args.pop(0)
        if flags in ("-V", "--version"):
            return print("Python", sys.version.split()[0])
        if flags == "--":
            break
        rest = flags[1:].lstrip("BEIOPSbqsu")
        if rest == "":
            continue
        if rest[0] not in "cmWX":
            exit_with_usage_error("Unknown option: " + flags)
        if len(rest) == 1 and not args:
            exit_with_usage_error(f"Argument expected for the -{rest} option")
        value = rest[1:] or args.pop(0)
        if rest[0] == "W":
            import warnings
            warnings._processoptions([value])
        if rest[0] == "c":
            return execute_source(main, value, "<string>", ["-c", *args], "")
        if rest[0] == "m":
            import runpy
            sys.argv = ["-m", *args]
            sys.path.insert(0, os.getcwd())
            return runpy._run_module_as_main(value)
    if not args or args[0] == "-":
        return execute_source(main, sys.stdin.buffer.read(), "<stdin>", args or [""], "")
    main.__file__ = os.path.join(os.getcwd(), args[0])
    try:
        source = pathlib.Path(args[0]).read_bytes()
    except OSError as error:
        exit_with_usage_error(f"python3: can't open file {main.__file__!r}: [Errno 2] {error.strerror}")
    execute_source(main, source, main.__file__, args, os.path.dirname(os.path.realpath(args[0])))

def execute_source(main, source, filename, argv, script_directory):
    sys.argv = argv
    sys.path.insert(0, script_directory)
    exec(compile(source, filename, "exec"), vars(main))

def print_traceback(error):
    # Imported lazily: traceback is slow to import, and most runs do not need it.
    import traceback

    summary = traceback.TracebackException.from_exception(error)
    summary.stack[:] = [frame for frame in summary.stack if frame.filename != "<launcher>"]
    summary.print(file=sys.stderr)
    if isinstance(error, OSError) and is_file_too_large(error):
        print(f"just-bash cannot pass a file of over {request['maxFileBytes']} bytes", file=sys.stderr)

def is_file_too_large(error):
    if error.filename is None:
        return error.errno == errno.EIO
    return os.path.isfile(error.filename) and os.path.getsize(error.filename) > request["maxFileBytes"]

def handle_unraisable_error(event):
    # If a file's data is lost when it is closed, the process must not exit with 0.
    print_traceback(event.exc_value)
    if isinstance(event.exc_value, OSError) and isinstance(event.object, io.IOBase):
        sys.stderr.flush()
        os._exit(1)

undo_patches()
link_container_paths()
os.system = raise_processes_unsupported
os.rename = os.replace = add_directory_support(os.rename)
sys.unraisablehook = handle_unraisable_error
# sysconfig, and therefore zoneinfo, imports this build data module, which just-bash omits.
sys.modules["_sysconfigdata__emscripten_wasm32-emscripten"] = types.SimpleNamespace(build_time_vars={})
os.environ.clear()
os.environ.update(request["env"], PWD=request["cwd"])
sys.dont_write_bytecode = True
sys.path[:1] = filter(None, os.environ.get("PYTHONPATH", "").split(":"))
sys.stdout = sys.__stdout__ = open_output_stream(1, "strict")
sys.stderr = sys.__stderr__ = open_output_stream(2, "backslashreplace")
# Other Pythons import this hook automatically, as sitecustomize.
exec(pathlib.Path(request["hook"]).read_text(), {})
scope = {"additions": request["additions"], "report_unsupported": report_unsupported}
exec(compile(request["python311"], "<launcher>", "exec"), scope)
try:
    run_command_line(request["args"])
except SystemExit as system_exit:
    if system_exit.code is None or isinstance(system_exit.code, int):
        sys.exit((system_exit.code or 0) % 256)
    print(system_exit.code, file=sys.stderr)
    sys.exit(1)
except BaseException as error:
    print_traceback(error)
    sys.last_value = error
    sys.exit(1)
