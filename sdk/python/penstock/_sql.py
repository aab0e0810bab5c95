"""Finds the places for parameters in a statement."""

import re

COMMON = r"""'[^']*'|"[^"]*"|--[^\n]*|/\*.*?\*/|\?\??"""
ESCAPED = r"""'(?:\\.|[^'\\])*'"""
OWN = {
    "postgres": rf"(?<!\w)[eE]{ESCAPED}|(?<![\w$])(?P<tag>\$(?:[^\W\d]\w*)?\$).*?(?P=tag)|",
    "mysql": rf"""{ESCAPED}|"(?:\\.|[^"\\])*"|`[^`]*`|#[^\n]*|""",
    "sqlite": r"`[^`]*`|\[[^\]]*\]|",
    "sqlserver": r"\[(?:\]\]|[^\]])*\]|",
}


def split(sql: str, dialect: str) -> list[str]:
    """The text around each `?` that is in no string, quoted name or comment."""
    parts, done = [""], 0
    for token in re.finditer(OWN.get(dialect, "") + COMMON, sql, re.DOTALL):
        if token[0].startswith("?"):
            parts[-1] += sql[done : token.start()] + token[0][1:]
            done = token.end()
            if token[0] == "?":
                parts.append("")
    parts[-1] += sql[done:]
    return parts
