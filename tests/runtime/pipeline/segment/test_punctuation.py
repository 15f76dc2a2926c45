import pytest

from nmt_runtime.pipeline.segment.punctuation import punctuated
from support.scripted_translator import scripted, translate


@pytest.mark.parametrize(
    ("language", "written", "expected"),
    [
        ("zh", "你好,世界.", "你好，世界。"),
        ("zh-TW", "他問: 你來嗎?!", "他問：你來嗎？！"),
        ("ja", "はい, コーヒー, お願いします.", "はい、コーヒー、お願いします。"),
        ("zh", "在2020,他花了1,250.5元,时间是10:30.", "在2020，他花了1,250.5元，时间是10:30。"),
        ("zh", '他写了 "Hello, world!" 和 f(a, b);然后走了', '他写了 "Hello, world!" 和 f(a, b)；然后走了'),
        ("zh", "他用 iPhone (最新款) 拍照,对吗?", "他用 iPhone（最新款）拍照，对吗？"),
        ("zh", "他说“好”,Tom 也同意", "他说“好”，Tom 也同意"),
        ("zh", "打开 文件.txt 等等...", None),
        ("zh", "他住在 U.S.", None),
        ("zh", "Hello, world.", None),
        ("ko", "안녕, 世界.", None),
    ],
)
def test_marks_are_full_width_beside_ideographs_only(language, written, expected):
    assert punctuated(written, language) == (expected or written)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Hi, you. Go on! Hi, you.", "你好，你。走吧！你好，你。"),
        ("⟨Hi, you.⟩ Go on!\tGo on!", "⟨你好，你。⟩走吧！\t走吧！"),
        ("Run `f(a, b)`, you. Go on!", "走 `f(a, b)`，你。走吧！"),
    ],
)
def test_chinese_sentences_have_no_spaces_between_them_and_code_keeps_its_marks(text, expected):
    def script(sentence):
        known = {"Hi, you.": "你好,你.", "Go on!": "走吧!"}
        return known.get(sentence) or sentence.replace("Run", "走").replace("you", "你")

    assert translate(scripted(script, languages=("en", "zh-TW")), text) == (expected, [])


def test_sentences_from_chinese_gain_their_spaces():
    translator = scripted(lambda sentence: "Hello." if "好" in sentence else "Go on.", languages=("zh", "en"))
    assert translate(translator, "你好。走吧。") == ("Hello. Go on.", [])
