import { LIBRARIES } from "./inventory.js";

/** The public modules of Python 3.11, which the container runs. Private ones start with an underscore. */
const STANDARD_MODULE_NAMES = `
abc aifc antigravity argparse array ast asynchat asyncio asyncore atexit audioop base64 bdb binascii bisect builtins
bz2 cProfile calendar cgi cgitb chunk cmath cmd code codecs codeop collections colorsys compileall concurrent
configparser contextlib contextvars copy copyreg crypt csv ctypes curses dataclasses datetime dbm decimal difflib
dis distutils doctest email encodings ensurepip enum errno faulthandler fcntl filecmp fileinput fnmatch fractions
ftplib functools gc genericpath getopt getpass gettext glob graphlib grp gzip hashlib heapq hmac html http idlelib
imaplib imghdr imp importlib inspect io ipaddress itertools json keyword lib2to3 linecache locale logging lzma
mailbox mailcap marshal math mimetypes mmap modulefinder msilib msvcrt multiprocessing netrc nis nntplib nt ntpath
nturl2path numbers opcode operator optparse os ossaudiodev pathlib pdb pickle pickletools pipes pkgutil platform
plistlib poplib posix posixpath pprint profile pstats pty pwd py_compile pyclbr pydoc pydoc_data pyexpat queue
quopri random re readline reprlib resource rlcompleter runpy sched secrets select selectors shelve shlex shutil
signal site smtpd smtplib sndhdr socket socketserver spwd sqlite3 sre_compile sre_constants sre_parse ssl stat
statistics string stringprep struct subprocess sunau symtable sys sysconfig syslog tabnanny tarfile telnetlib
tempfile termios textwrap this threading time timeit tkinter token tokenize tomllib trace traceback tracemalloc tty
turtle turtledemo types typing unicodedata unittest urllib uu uuid venv warnings wave weakref webbrowser winreg
winsound wsgiref xdrlib xml xmlrpc zipapp zipfile zipimport zlib zoneinfo`;

const WINDOWS_MODULES = new Set(["msilib", "msvcrt", "nt", "winreg", "winsound"]);

const PACKAGES = new Set(LIBRARIES.map(({ name }) => name));
const STANDARD_MODULES = new Set(STANDARD_MODULE_NAMES.trim().split(/\s+/));
const LIBRARY_MODULES = new Set(LIBRARIES.flatMap(({ modules }) => modules));

/** Whether `import module` is known to work in the API's container. */
export function isModuleInContainer(module: string): boolean {
  const [topLevelName = ""] = module.split(".");
  return topLevelName.startsWith("_") || STANDARD_MODULES.has(topLevelName) || LIBRARY_MODULES.has(topLevelName);
}

export function isPackageInContainer(name: string): boolean {
  return PACKAGES.has(name.toLowerCase().replace(/[._]/g, "-"));
}

/** Whether `module` is a public top-level module in the API's container. False for a submodule such as `os.x`, because a missing submodule is a bug in the script and not in the sandbox. */
export function isTopLevelModuleInContainer(module: string): boolean {
  return /^[A-Za-z]\w*$/.test(module) && isModuleInContainer(module) && !WINDOWS_MODULES.has(module);
}
