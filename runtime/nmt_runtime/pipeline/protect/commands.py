"""Finds shell and SQL commands that are typed with no markup round them.

A program's name alone proves nothing, as in "a git repository" or "make tea". What follows it must read as
arguments, and the plainer the words are, the more evidence it takes.
"""

import re
from collections.abc import Iterator

from nmt_runtime.languages import Pattern, Words
from nmt_runtime.pipeline.placeholders import OPEN, TAG, TAGS
from nmt_runtime.pipeline.protect.rules import ANY_LANGUAGE

_PACKAGING = Words("install uninstall remove add update upgrade init run search show publish")
_BUILDING = Words("build test clean start stop exec create new")
_SUBCOMMANDS = {
    "git": Words(
        """add am apply bisect blame branch checkout cherry-pick clean clone commit config diff fetch grep
        init log merge mv pull push rebase remote reset restore revert rm show stash status submodule switch
        tag worktree"""
    ),
    **dict.fromkeys(
        Words("apt apt-get dnf yum zypper apk brew choco winget flatpak pip pip3 pipx conda mamba gem"),
        _PACKAGING | Words("activate create download freeze list purge autoremove"),
    ),
    **dict.fromkeys(
        Words("npm pnpm yarn uv poetry cargo composer dotnet mvn gradle flutter"),
        _PACKAGING | _BUILDING | Words("i ci pip sync config login audit link pack"),
    ),
    **dict.fromkeys(
        Words("docker podman docker-compose kubectl helm terraform"),
        _BUILDING | Words("run install init up down pull push ps logs rm compose get apply delete describe"),
    ),
    "systemctl": Words("start stop restart reload enable disable status daemon-reload"),
    "make": Words("install uninstall clean distclean test check"),
    "go": Words("build install mod vet fmt"),
}
_TAKE_ANY_WORD = Words("sudo cd ls rm rmdir mkdir cp mv ln chmod chown grep xargs npx")
_PROGRAMS = _TAKE_ANY_WORD | _SUBCOMMANDS.keys() | Words(
    """awk bash cat clang cmake curl df diff du echo export ffmpeg find gcc gzip head java kill less mount
    mysql node openssl perl php ping ps psql pytest python python3 rsync ruby scp sed sh sort source ssh jq
    ssh-keygen tail tar tee touch tr uniq unzip vim wc wget zip"""
)  # fmt: skip
_ALSO_WORDS = Words(
    """apt brew cargo cat composer echo export find flutter gem go head helm kill less make mount node ping
    poetry sort source tail tar tee touch wc yarn yum zip"""
)
_ALSO_VERBS = Words("go make")  # before their subcommands too, as in "make clean water free"

_UNEVEN = Pattern(r"[\n\xa0\u2009\u202f]|\x1b\[[\d;]*+m")
_WORD = re.compile(
    rf"""(?<![^\s("“„«{TAGS}])(?:\$ (?=[a-z.]))?(?P<name>(?:\./)?[a-z][\w./-]*+)(?= )""", re.ASCII
)
_ARGUMENT = Pattern(
    r"""(?x) \  (?P<word> (?: "[ !#-~]{0,300}+" | (?<![a-z])'[ -&(-~]{0,300}+'
                        | (?! </\w | \*\*(?!/) | \]\( ) [!#-_a-~] )++ ) (?![À-ɏ])""",
)
_TECHNICAL = Pattern(r"""^--?[A-Za-z]|^--$|^[.'"+%!\[]|[/\\=$*~@|&<>{}_]|\w[.:]\w""")
_UNMISTAKABLE = Pattern(r"--?[A-Za-z]|\w+=|(?:~|\.\.?)?/[\w.]|\$[A-Z{]|[\w/*-]{2,}\.[a-z]\w+$")
_SHELL_SYNTAX = Pattern(r"--?[A-Za-z]|(?:&&|>>|\|\|)$")
_PLAIN = Pattern(r"[A-Za-z0-9][\w+-]*")
_LINE_START = Pattern(r"(?:\A|:\s)\Z")
_LINE_END = Pattern(rf"[ {TAGS}]*+(?:\Z|#)")
_CLOSING = Pattern(r"(?<=[\w\"'/])[.,;:!?)]{1,3}\Z")
_NEXT_PROGRAM = Pattern(r" ([\w.-]++)")
_SQL = Pattern(
    r"""(?x) \b(?=SELECT\s[^;]{1,300}?\sFROM\s|INSERT\sINTO\s|DELETE\sFROM\s|UPDATE\s\w+\sSET\s
           |(?:CREATE|ALTER|DROP)\s(?:TABLE|DATABASE|INDEX|VIEW)\s)
        (?: (?=[^;.]{0,300}[a-z]) [ -:<-~]{1,1000}+;
          | \A (?=[^.]{0,300}[a-z]) [ -~]{1,1000}+(?<![.!?])\Z )""",
)
_SQL_SIGN = re.compile("SELECT|INSERT|DELETE|UPDATE|CREATE|ALTER|DROP")
_MOST_ARGUMENTS = 60
_MOST_PLAIN_WORDS = 3  # in a row, within a sentence


def find_commands(text: str) -> list[tuple[int, int]]:
    """Their ranges, which may overlap."""
    text = _evened(text)
    found = [match.span() for match in _SQL.finditer(text)] if _SQL_SIGN.search(text) else []
    words = text.replace("(", " ").replace('"', " ").split() if text.isascii() else _WORD.findall(text)
    if _PROGRAMS.isdisjoint(words) and not (_WORD.match(text) or "$" in text or "./" in text):
        return found
    position = 0
    while word := _WORD.search(text, position):
        is_candidate = word["name"] in _PROGRAMS or word.start() == 0 or word[0].startswith(("$", "./"))
        if end := is_candidate and (_end_on_own_line(word) or _end_in_sentence(word)):
            found.append((word.start(), end))
        position = end or word.end()
    return found


def is_command(line: str) -> bool:
    line = _evened(line).strip(OPEN)
    word = _WORD.match(line)
    return _end_on_own_line(word) == len(line) if word else _SQL.fullmatch(line) is not None


def _evened(text: str) -> str:
    """Of the same length, with plain spaces, and with markers in place of a terminal's colour codes."""
    if text.isprintable():
        return text
    return str(_UNEVEN.sub(lambda found: " " if found[0].isspace() else OPEN * len(found[0]), text))


def _end_on_own_line(program: re.Match[str]) -> int | None:
    """A command that fills a line, or all that follows a colon, may have any number of plain words."""
    if not _LINE_START.search(_before(program)) or ANY_LANGUAGE.prose_words.fullmatch(program["name"]):
        return None
    name, prompted = program["name"], program[0].startswith("$")
    arguments = list(_arguments(program, trusting=prompted and name in _PROGRAMS))
    if not arguments or not _LINE_END.match(program.string, end := arguments[-1][1]):
        return None
    return end if prompted or _reads_as_command(name, [word for word, _ in arguments]) else None


def _reads_as_command(name: str, arguments: list[str]) -> bool:
    signs = sum(_SHELL_SYNTAX.match(word) is not None for word in arguments)
    if name not in _PROGRAMS:  # "use --force" is a sentence
        return name.startswith("./") or signs >= (1 if "-" in name else 2)
    if signs or name in _TAKE_ANY_WORD or _UNMISTAKABLE.match(arguments[0]):
        return True
    if name not in _ALSO_WORDS and any(map(_TECHNICAL.search, arguments)):
        return True
    return _is_telling(name, arguments[0]) and (name not in _ALSO_VERBS or len(arguments) == 1)


def _end_in_sentence(program: re.Match[str]) -> int | None:
    """Plain words belong to the command only where the sentence says to run it."""
    name, introduced = program["name"], bool(ANY_LANGUAGE.told_to_run.search(_before(program)))
    told = introduced or name == "sudo"
    if name not in _PROGRAMS or (name in _ALSO_WORDS and not told):
        return None
    end, plain_words = None, 0
    takes_any = introduced and name in _TAKE_ANY_WORD
    for word, word_end in _arguments(program):
        if end is None and not (takes_any or _is_telling(name, word)):
            break
        plain_words = 0 if end is None or _TECHNICAL.search(word) else plain_words + 1
        if plain_words > (_MOST_PLAIN_WORDS if told else 0):
            break
        end = word_end
    return end


def _before(program: re.Match[str]) -> str:
    return TAG.sub("", program.string[max(program.start() - 20, 0) : program.start()])


def _is_telling(name: str, first_argument: str) -> bool:
    known = _PROGRAMS if name == "sudo" else _SUBCOMMANDS.get(name, ())
    return first_argument in known or _UNMISTAKABLE.match(first_argument) is not None


def _arguments(program: re.Match[str], *, trusting: bool = False) -> Iterator[tuple[str, int]]:
    """Each with its end, up to the first word of prose or the sentence's punctuation."""
    position = program.end()
    for _ in range(_MOST_ARGUMENTS):
        if not (argument := _ARGUMENT.match(program.string, position)) or argument["word"][0] == "#":
            return
        word = argument["word"] if trusting else _without_punctuation(argument["word"])
        position = argument.start("word") + len(word)
        if word == "|":  # or else it divides the columns of a table
            following = _NEXT_PROGRAM.match(program.string, position)
            is_argument = following is not None and following[1] in _PROGRAMS
        else:
            is_argument = bool(
                _TECHNICAL.search(word)
                or (_PLAIN.fullmatch(word) and not ANY_LANGUAGE.prose_words.fullmatch(word))
            )
        if not (trusting or is_argument):
            return
        yield word, position


def _without_punctuation(word: str) -> str:
    bare = _CLOSING.sub("", word)
    return word[: len(bare) + max(bare.count("(") - bare.count(")"), 0)]
