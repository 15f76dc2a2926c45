import pytest
from hypothesis import given
from hypothesis import strategies as st

from nmt_runtime.passage import plain_text
from nmt_runtime.pipeline.protect.commands import find_commands, is_command
from nmt_runtime.pipeline.protect.masking import mask
from nmt_runtime.pipeline.segment.layout import Layout
from support.scripted_translator import backwards, passage, scripted, translate

LINES = [
    "pip install --upgrade requests",
    "sudo apt-get install build-essential",
    "npm run build",
    "git checkout -b new feature",
    '$ git commit -m "Fix the broken link"',
    "$ echo this is the end",
    "$ acme deploy staging",
    "cd my-project",
    "npm\xa0run\xa0build",
    "\x1b[1;32mgit push origin main\x1b[0m",
    "rm -rf build",
    "make install",
    "make clean && make install",
    "docker run -it --rm ubuntu bash",
    "cat notes.txt | grep error | sort | head",
    "rm -rf $(pyenv root)",
    "find . -name '*.tmp' -delete",
    "export PATH=$HOME/bin:$PATH",
    "./configure debug",
    "nmt-runtime translate letter.txt --to german",
    "maturin build --release --strip",
    "SELECT name FROM users WHERE age > 21;",
    "DELETE FROM orders WHERE paid IS NULL",
]


@pytest.mark.parametrize("line", LINES)
def test_a_command_on_its_own_line_is_kept_between_translated_lines(line):
    text = "We {} this:\n{line}\n{line}\nWe {} that.\n".format
    found = scripted(backwards).translate_detailed(text("need", "want", line=line))
    assert found.text == text("deen", "tnaw", line=line).replace("this:", "siht:").replace("that.", "taht.")
    assert not found.flags


@pytest.mark.parametrize("gap", [" | ", "      ", "\t", " - "])
def test_what_a_table_says_of_a_command_is_translated(gap):
    found = scripted(backwards).translate(f"git log --oneline{gap}show short history\n")
    assert found == f"git log --oneline{gap}wohs trohs yrotsih\n"


@pytest.mark.parametrize(
    "marked",
    [
        "Run ⟦git push origin main⟧ when you are done.",
        "To get it, run ⟦pip install requests⟧ and restart.",
        "Then type ⟦make clean && make install⟧.",
        "Run ⟦docker compose up⟧ twice, then run ⟦cd build⟧!",
        "Run ⟦pip\ninstall requests⟧ first.",
        "Use ⟦ls -la⟧ often.",
        "A ⟦git push⟧ sends commits.",
        "⟦git clone⟧ failed",
        "⟦git push --force⟧ is dangerous",
        'Try "⟦sudo apt install xclip⟧" (or ⟦dnf --help⟧).',
        "Install it like this: ⟦npm install left pad right pad⟧",
        "⟦npm install express⟧ # fetch the server",
        "<b>Run ⟦git add notes.txt⟧</b> and **run ⟦git rm old.txt⟧** now.",
        "The query ⟦SELECT id FROM users;⟧ is slow.",
        "먼저 ⟦git pull --rebase⟧를 실행하세요.",
        "Führe ⟦git pull⟧ für alle aus.",
    ],
)
def test_a_command_in_a_sentence_ends_where_the_prose_goes_on(marked):
    text = marked.replace("⟦", "").replace("⟧", "")
    for start, end in sorted(find_commands(text), reverse=True):
        text = f"{text[:start]}⟦{text[start:end]}⟧{text[end:]}"
    assert text == marked


@pytest.mark.parametrize(
    "text",
    [
        "git repository",
        "docker and podman are engines",
        "make clean water free",
        "make tea",
        "make | model | year",
        "go build something nice",
        "cat & dog",
        "find 3.5 million people",
        "use --force",
        "unknown option --colour",
        "We make clean cars, and find --help useful.",
        "They run make up classes.",
        "yum . good thing i cook",
        "It costs $ 5 or so",
        "$ per hour",
        "SELECT ONE FROM THE LIST",
        "SELECT one colour FROM the list.",
        "The sudo password is wrong.",
    ],
)
def test_prose_is_no_command(text):
    assert find_commands(text) == [] and not is_command(text)


def test_the_sentence_round_a_command_is_translated_as_one():
    translator = scripted(backwards)
    text = "We run git push origin main and `sudo git pull` today."
    assert translate(translator, text) == ("We nur git push origin main dna `sudo git pull` yadot.", [])
    assert len(translator.models[0].rounds[0]) == 1


@pytest.mark.parametrize("text", ["⟨npm install left pad⟩", "Run ⟨npm install left pad⟩ now."])
def test_a_command_in_bold_is_kept_too(text):
    assert "⟨npm install left pad⟩" in translate(scripted(backwards), text)[0]


def test_lines_are_counted_through_a_wrapped_command():
    sentences = Layout(passage("Run pip\ninstall requests first.\nThen wait."), "en", "de").sentences
    assert sentences[1].line - sentences[0].line == 2


WORDS = st.sampled_from([*" ".join(LINES).split(), "run", "and", "the", "`", "<b>", "</b>", "{x", "y}", "\n"])


@given(st.lists(WORDS, max_size=14).map(" ".join))
def test_masking_loses_nothing_however_commands_and_other_code_overlap(text):
    masked = mask((text,), None, "en")
    assert plain_text(masked.source).split() == text.split()
