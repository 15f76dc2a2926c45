"""The chat's keys. Each is a plain control code or an old escape sequence, which every terminal sends.

Ctrl+B and Ctrl+A are left to tmux and screen. Ctrl+H, I and M cannot be told from Backspace, Tab and Enter.
"""

from nmt_tui.conversation.phrases import say

# By action, which is also the name of its phrase. The first key is the one that is shown.
KEYS = {
    "flip": "tab",
    "wordings": "ctrl+o",
    "edit": "ctrl+e",
    "politeness": "ctrl+p",
    "romanise": "ctrl+r",
    "copy": "ctrl+y",
    "save": "ctrl+s",
    "open": "ctrl+f",
    "export": "ctrl+x",
    "new": "ctrl+n",
    "languages": "ctrl+l",
    "download": "ctrl+d",
    "theme": "ctrl+t",
    "help": "f1,ctrl+g",
    "quit": "ctrl+q,ctrl+c",
}
_APPLICATION = frozenset(("save", "open", "export", "new", "languages", "download", "theme", "quit"))
_OTHER_KEYS = {
    "send": "enter",
    "new_line": "ctrl+j",
    "select": "↑ ↓",
    "choose": "enter",
    "cancel": "esc",
    "close": "esc",
}


def qualified(action: str) -> str:
    """Commands on the conversation as a whole are the application's, and the rest the screen's."""
    return f"app.{action}" if action in _APPLICATION else f"screen.{action}"


def key_label(action: str, language: str) -> str:
    """As it is printed on that person's keyboard, such as "Strg+O"."""
    return (KEYS | _OTHER_KEYS)[action].partition(",")[0].title().replace("Ctrl", say(language, "ctrl"))
