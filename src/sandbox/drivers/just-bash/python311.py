# just-bash's Python is 3.13, and the API container's is 3.11. This restricts a skill's code to 3.11's syntax and library,
# while the standard library itself still sees 3.13. launcher.py provides `additions` and `report_unsupported`.
import _ast, builtins, collections, functools, io, operator, sys, types

NEW_NAMES = dict(line.split(": ") for line in additions.splitlines())
NEW_KEYWORDS = {name[:-2]: keywords.split() for name, keywords in NEW_NAMES.items() if name.endswith("()")}
VERSION = collections.namedtuple("version_info", "major minor micro releaselevel serial")(3, 11, 0, "final", 0)
IMMUTABLE_TYPE = 1 << 8


def is_skill_code(frame):
    filename = frame.f_code.co_filename
    # The standard library is precompiled, so it is identified by the path that it was loaded from.
    origin = frame.f_globals.get("__file__") or ""
    return not (filename.startswith(("<frozen", "<launcher")) or origin.startswith("/lib/python313.zip"))


is_checking = False


def check_source(event, args):
    global is_checking
    if event != "compile" or is_checking or not isinstance(args[0], bytes):
        return
    is_checking = True
    try:
        check_syntax(*args)
    finally:
        is_checking = False


def check_syntax(source, filename):
    try:
        tree = compile(source, filename, "exec", _ast.PyCF_ONLY_AST, _feature_version=11)
    except SyntaxError as error:
        if "only supported in Python 3." in error.msg:
            raise
        # Python reports any other syntax error when it compiles the source itself.
        return
    nodes = [tree]
    for node in nodes:
        for field in vars(node).values():
            nodes.extend(child for child in (field if isinstance(field, list) else [field]) if isinstance(child, _ast.AST))
    if any(isinstance(node, _ast.JoinedStr) for node in nodes):
        check_fstrings(source, filename)
    check_keywords(nodes)


def check_fstrings(source, filename):
    """Until 3.12, an f-string was tokenized as a plain string, and its expressions could not contain a backslash or comment."""
    import tokenize

    quotes = []
    for token in tokenize.tokenize(io.BytesIO(source).readline):
        if token.type == tokenize.FSTRING_END:
            quotes.pop()
            continue
        is_expression = bool(quotes[1:] if token.type == tokenize.FSTRING_MIDDLE else quotes)
        enclosing_quotes = quotes[:-1] if token.type == tokenize.FSTRING_MIDDLE else quotes
        breaks_line = token.type == tokenize.NL or token.start[0] != token.end[0]
        ends_string = any(quote in token.string or (len(quote) == 1 and breaks_line) for quote in enclosing_quotes)
        if is_expression and (ends_string or "\\" in token.string or token.type == tokenize.COMMENT):
            location = (filename, token.start[0], token.start[1] + 1, token.line)
            raise SyntaxError("f-string: this is only supported in Python 3.12 and greater", location)
        if token.type == tokenize.FSTRING_START:
            quotes.append(token.string.lstrip("fFrR"))


def check_keywords(nodes):
    """Calls are matched by name only, so a post-3.11 keyword argument is reported as unsupported instead of raising an error."""
    local_names = {node.name for node in nodes if isinstance(node, (_ast.FunctionDef, _ast.ClassDef))}
    for call in (node for node in nodes if isinstance(node, _ast.Call)):
        name = getattr(call.func, "attr", None) or getattr(call.func, "id", None)
        for keyword in call.keywords:
            # dataclasses.replace and similar functions accept any keyword, but fewer positional arguments than str.replace.
            is_other_replace = name == "replace" and len(call.args) < 2
            if keyword.arg in NEW_KEYWORDS.get(name, ()) and name not in local_names and not is_other_replace:
                report_unsupported(f"Python 3.11 to check {name}({keyword.arg}=), which a later version added")


def create_hidden_attribute(name, python311_value=None):
    """Skill code sees `python311_value`, or an AttributeError if that is None. The module's globals are unchanged."""
    def get_value(module):
        if is_skill_code(sys._getframe(1)):
            if python311_value is not None:
                return python311_value
        elif name in vars(module):
            return vars(module)[name]
        raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")

    def set_value(module, value):
        # A script may polyfill an attribute that Python 3.11 does not have.
        delattr(type(module), name)
        setattr(module, name, value)

    return property(get_value, set_value)


class HiddenClassAttribute:
    def __init__(self, name, value):
        self.name, self.value = name, value

    def __get__(self, instance, owner):
        if is_skill_code(sys._getframe(1)):
            raise AttributeError(f"{owner.__name__!r} object has no attribute {self.name!r}")
        return self.value.__get__(instance, owner)


def hide_additions(name, module):
    attributes = {key: create_hidden_attribute(key) for key in NEW_NAMES.get(name, "").split()}
    if module is sys:
        attributes["version_info"] = create_hidden_attribute("version_info", VERSION)
    if attributes:
        module.__class__ = type("module", (type(module),), attributes)
    for key, owner in list(vars(module).items()):
        if not isinstance(owner, type) or owner.__flags__ & IMMUTABLE_TYPE:
            continue
        for attribute in NEW_NAMES.get(f"{name}.{key}", "").split():
            value = next((vars(base)[attribute] for base in owner.__mro__ if attribute in vars(base)), None)
            if isinstance(value, (types.FunctionType, classmethod, staticmethod)):
                setattr(owner, attribute, HiddenClassAttribute(attribute, value))


unpatched_modules = {name for owner in NEW_NAMES for name in (owner, owner.rpartition(".")[0])}


def import_as_python311(name, globals=None, locals=None, fromlist=(), level=0, *, original_import=builtins.__import__):
    module = original_import(name, globals, locals, fromlist, level)
    if not is_skill_code(sys._getframe(1)):
        return module
    for module_name in unpatched_modules & sys.modules.keys():
        unpatched_modules.remove(module_name)
        hide_additions(module_name, sys.modules[module_name])
    if fromlist != ("*",) or level > 0 or name not in NEW_NAMES:
        return module
    # `import *` would fail on a hidden name, so return a namespace that has only the other names.
    names = set(getattr(module, "__all__", vars(module))) - set(NEW_NAMES[name].split())
    return types.SimpleNamespace(**{key: getattr(module, key) for key in names})


def sum_as_python311(values, /, start=0):
    """Since 3.12, sum() uses compensated float summation, which changes a script's output."""
    return functools.reduce(operator.add, values, original_sum((), start))


original_sum, builtins.sum = builtins.sum, sum_as_python311
builtins.__import__ = import_as_python311
sys.addaudithook(check_source)
