"""Write the API reference from the signatures and docstrings: `python -m docs.make_reference [FOLDER]`."""

import functools
import inspect
import re
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path
from types import FunctionType, ModuleType

import minitorch

NOTICE = "<!-- Written by docs/make_reference.py. Edit the docstrings, and run it again. -->"
CONVENTIONS = """\
`help(name)` shows the same text in Python. The examples take these imports for granted:

```python
import minitorch as torch
import minitorch.nn.functional as F
from minitorch import nn, optim
```

In a shape, `N` is usually the batch size and `...` stands for any dimensions. A negative `dim` counts from the end.
In a method such as `x.sum()`, the argument `input` is `x`."""


def namespaces() -> dict[str, ModuleType]:
    """Each public module under its shortest name, found by following `dir()` from the top."""
    found = {"minitorch": minitorch}
    pending = ["minitorch"]
    for path in pending:
        for name in public_names(found[path]):
            module = getattr(found[path], name)
            if isinstance(module, ModuleType) and module not in found.values():
                found[f"{path}.{name}"] = module
                pending.append(f"{path}.{name}")
    return found


def is_ours(value: object) -> bool:
    home = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
    return str(home).startswith("minitorch")


def is_routine(value: object) -> bool:
    """The same on every Python. From 3.14 on, `inspect` counts partial objects too."""
    return inspect.isroutine(value) and not isinstance(value, functools.partial)


def is_borrowed(value: object) -> bool:
    """Whether this is a module, class or function that another library documents."""
    return (inspect.ismodule(value) or inspect.isclass(value) or is_routine(value)) and not is_ours(value)


def public_names(module: ModuleType) -> list[str]:
    attributes = vars(module)
    if "__dir__" in attributes:
        names = dir(module)
    else:
        names = attributes.get("__all__", [name for name, value in attributes.items() if is_ours(value)])
    public = [name for name in names if not name.startswith("_") and not is_borrowed(getattr(module, name))]
    return sorted(public, key=lambda name: (name.lower(), name))


def members(cls: type) -> dict[str, object]:
    """The methods and properties that `cls` defines, itself or through a base class that is not public."""
    found: dict[str, object] = {}
    for base in cls.__mro__:
        if base is not cls and id(base) in HOMES:
            break
        if base.__module__.startswith("minitorch"):
            found = vars(base) | found
    return {
        name: getattr(cls, name)
        for name, value in sorted(found.items())
        if not name.startswith("_")
        and (inspect.isfunction(value) or isinstance(value, property | classmethod | staticmethod))
    }


def spelled(default: object) -> str:
    """A default value, in a form that is the same on every run."""
    text = repr(default)
    return getattr(default, "__name__", "...") if "<" in text else text


def constructor(cls: type) -> object:
    """The function that takes the arguments of `cls(...)`, unless Python itself provides it."""
    makers = (getattr(base, name) for base in cls.__mro__ for name in ("__init__", "__new__") if name in vars(base))
    return next((maker for maker in makers if inspect.isfunction(maker) and maker.__module__ != "enum"), None)


def parameters(value: object, is_method: bool) -> str:
    if inspect.isclass(value):
        value, is_method = constructor(value), True
    if not callable(value):
        return ""
    parts = []
    for parameter in list(inspect.signature(value).parameters.values())[is_method:]:
        if parameter.kind is parameter.KEYWORD_ONLY and not any(part.startswith("*") for part in parts):
            parts.append("*")
        stars = {parameter.VAR_POSITIONAL: "*", parameter.VAR_KEYWORD: "**"}.get(parameter.kind, "")
        default = "" if parameter.default is parameter.empty else f"={spelled(parameter.default)}"
        parts.append(stars + parameter.name + default)
    return f"({', '.join(parts)})"


def paragraph(text: str) -> str:
    """One paragraph of a docstring as Markdown: prose on one line, arguments listed, and the rest fenced."""
    heading, _, body = text.partition("\n")
    body = textwrap.dedent(body)
    if heading == "Args:":
        arguments = (" ".join(item.split()).partition(": ") for item in re.split(r"\n(?! )", body))
        return "Args:\n\n" + "\n".join(f"- `{names}`: {meaning}" for names, _, meaning in arguments)
    if heading in ("Shape:", "Example:"):
        return f"{heading}\n\n```text\n{body}\n```"
    if text.startswith((" ", ">>>")):
        return f"```text\n{text}\n```"
    return text if "\n- " in text else " ".join(text.split())


def description(value: object) -> str:
    """The docstring as Markdown."""
    paragraphs = map(paragraph, filter(None, (inspect.getdoc(value) or "").split("\n\n")))
    return "\n\n".join(paragraphs).replace("\n```\n\n```text\n", "\n\n")


def entry(name: str, value: object, text: str, is_method: bool = False) -> str:
    first, _, rest = f"- **`{name}{parameters(value, is_method)}`** {text}".rstrip().partition("\n")
    return f"{first}\n{textwrap.indent(rest, '  ')}" if rest else first


def class_entries(cls: type) -> Iterator[str]:
    for name, value in members(cls).items():
        if not value.__doc__ and name != "forward":  # an override, which its base class describes
            continue
        takes_self = inspect.isfunction(inspect.getattr_static(cls, name))
        text = f"As `{HOMES[id(value)]}`." if id(value) in HOMES else description(value) if value.__doc__ else ""
        yield entry(name, value, text, takes_self)


def page(path: str, module: ModuleType) -> str:
    lines, constants = [], []
    for name in public_names(module):
        value = getattr(module, name)
        if isinstance(value, ModuleType):
            continue
        if not (is_routine(value) or inspect.isclass(value) or hasattr(value, "__wrapped__")):
            constants.append(f"`{name}`")
        elif HOMES[id(value)] != f"{path}.{name}":
            lines.append(f"- **`{name}`** The same as `{HOMES[id(value)]}`.")
        elif value is minitorch.Tensor:
            lines.append(entry(name, value, "See [its page](minitorch.Tensor.md)."))
        else:
            lines.append(entry(name, value, description(value)))
            if inspect.isclass(value):
                lines += [textwrap.indent(line, "  ") for line in class_entries(value)]
    return document(path, description(module), "\n".join(lines), f"Values: {', '.join(constants)}." * bool(constants))


def document(title: str, *parts: str) -> str:
    return "\n\n".join(filter(None, [NOTICE, f"# {title}", *parts])) + "\n"


def is_alias(path: str) -> bool:
    return not path.endswith(f".{getattr(PUBLIC[path], '__name__', '')}")


NAMESPACES = namespaces()
PUBLIC = {f"{path}.{name}": getattr(space, name) for path, space in NAMESPACES.items() for name in public_names(space)}
HOMES = {id(PUBLIC[path]): path for path in sorted(PUBLIC, key=is_alias)[::-1]}
"""Where each object is described: under its own name if it has that somewhere, and as near the top as may be."""


def undocumented() -> list[str]:
    """The public modules, functions, classes and Tensor methods that have no docstring."""
    named = PUBLIC | {f"Tensor.{name}": value for name, value in members(minitorch.Tensor).items()}
    kinds = (ModuleType, FunctionType, type, property)
    return [name for name, value in named.items() if isinstance(value, kinds) and not value.__doc__]


def pages() -> dict[str, str]:
    """The text of each file. A namespace that only repeats names from others gets none."""
    tensor = minitorch.Tensor
    used = {path.rpartition(".")[0] for path in HOMES.values() if not isinstance(PUBLIC[path], ModuleType)}
    texts = {path: page(path, module) for path, module in NAMESPACES.items() if path in used}
    texts["minitorch.Tensor"] = document("minitorch.Tensor", description(tensor), "\n".join(class_entries(tensor)))
    rows = ["| Namespace | Holds |", "|---|---|"]
    for path in sorted(texts):
        rows.append(f"| [{path}]({path}.md) | {description(PUBLIC.get(path, minitorch)).splitlines()[0]} |")
    texts["README"] = document("API reference", CONVENTIONS, "\n".join(rows))
    return {f"{name}.md": text for name, text in texts.items()}


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent / "reference"
    folder.mkdir(exist_ok=True)
    texts = pages()
    for old in folder.glob("*.md"):
        if old.read_text(encoding="utf-8").startswith(NOTICE):
            old.unlink()
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8", newline="\n")
    if missing := undocumented():
        sys.exit(f"These have no docstring: {', '.join(missing)}")
