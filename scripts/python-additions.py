"""Lists the standard library additions since an older Python version, which the just-bash sandbox hides.

    python3.13 scripts/python-additions.py python3.11 > src/sandbox/drivers/just-bash/python-additions.txt

A line is `module: names`, `module.Class: attributes` or `function(): keyword arguments`.
"""
import collections, importlib, inspect, json, subprocess, sys, warnings

# These have side effects on import, or are missing from just-bash's Python.
SKIPPED = {"antigravity", "this", "idlelib", "tkinter", "turtle", "turtledemo", "curses", "ctypes", "sqlite3", "ssl"}
SUBMODULES = """os.path collections.abc concurrent.futures email.utils email.message http.client importlib.metadata
importlib.resources importlib.util logging.handlers unittest.mock urllib.parse xml.etree.ElementTree""".split()
# Python 3.11 has no signature to compare for these.
KEYWORDS = {"replace": ["count"], "add_argument": ["deprecated"], "add_parser": ["deprecated"]}


def list_public_names(value):
    return [name for name in {*dir(value), *getattr(value, "__dict__", ())} if not name.startswith("_")]


def list_keyword_parameters(function):
    try:
        parameters = inspect.signature(function).parameters.values()
    except (AttributeError, TypeError, ValueError):
        return None
    return ["**" if p.kind == p.VAR_KEYWORD else p.name for p in parameters if p.kind != p.POSITIONAL_ONLY]


def inspect_stdlib():
    """Maps each module and class to its members, and each callable member to its keyword parameters."""
    warnings.simplefilter("ignore")
    owners = {}
    for name in sorted(sys.stdlib_module_names - SKIPPED) + SUBMODULES:
        try:
            module = importlib.import_module(name) if not name.startswith("_") else None
        except ImportError:
            continue
        members = {key: getattr(module, key, None) for key in list_public_names(module)}
        owners[name] = {key: list_keyword_parameters(value) for key, value in members.items()}
        exported = getattr(module, "__all__", members)
        owners[name]["__all__"] = [key for key in exported if name == "sys" or not inspect.ismodule(members.get(key))]
        for key, value in members.items():
            if inspect.isclass(value) and key in exported:
                owners[f"{name}.{key}"] = {member: list_keyword_parameters(getattr(value, member, None)) for member in list_public_names(value)}
    return owners


def main(older_python):
    old, new = json.loads(subprocess.check_output([older_python, __file__])), inspect_stdlib()
    accepted, added = collections.defaultdict(set), collections.defaultdict(set, {k: set(v) for k, v in KEYWORDS.items()})
    for owner in sorted(old.keys() & new.keys()):
        exported = new[owner].pop("__all__", new[owner])
        names = sorted(name for name in new[owner] if name in exported and name not in old[owner])
        if names:
            print(f"{owner}:", *names)
        for name in old[owner].keys() & new[owner].keys():
            before, after = old[owner][name], new[owner][name]
            accepted[name].update(before or [])
            if before is not None and after is not None and "**" not in before:
                added[name].update(set(after) - {"**", "args", "self"})
    for name in sorted(added):
        if added[name] - accepted[name]:
            print(f"{name}():", *sorted(added[name] - accepted[name]))


main(sys.argv[1]) if sys.argv[1:] else print(json.dumps(inspect_stdlib()))
