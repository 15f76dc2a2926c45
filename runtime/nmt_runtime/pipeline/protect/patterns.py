"""What is not prose, though no file format marks it.

Every repeat is bounded or can begin only at the start of a token, so a search takes linear time.
"""

import re

from nmt_runtime.languages import Pattern
from nmt_runtime.languages.scripts import SCRIPT_STOPS
from nmt_runtime.pipeline.placeholders import ATOMS, PLACEHOLDERS, TAGS
from nmt_runtime.pipeline.protect.rules import ANY_LANGUAGE

_HELD = PLACEHOLDERS  # text that is masked already, which no match may run across
LONGEST_WORD = 79  # anything longer is opaque, with or without a sign
# Latin letters only, since a Korean particle or a Chinese word may touch what is protected.
_START = r"(?<![\p{Latin}\d_])"
_END = r"(?![\p{Latin}\d_])"
_NAME = r"[A-Za-z_][A-Za-z0-9_]*+"
_PARTICLE = r"(?<=[A-Za-z0-9])[\p{Hangul}\p{Han}\p{Hiragana}\p{Katakana}]"

_URL_CHARACTER = rf"""(?!{_PARTICLE})[^\s<>"`()\[\]“”„«»，、（）「」{SCRIPT_STOPS}{_HELD}]"""
_URL = rf"""
    {_START} (?: [A-Za-z][A-Za-z0-9+]{{1,20}}:// | www\. | (?:mailto|tel|urn|doi|data):(?=\w)
               | (?<![.@-]) (?:[a-z0-9-]++\.){{1,8}} [a-z]{{2,12}} (?::\d+)? /(?=\w) )
    (?: {_URL_CHARACTER} | \((?:{_URL_CHARACTER})*+\) | \[(?:{_URL_CHARACTER})*+\] )+ (?<![.,;:!?'’*])
"""
_EMAIL = r"""
    (?<![\p{Latin}\d_.+%-]|\w') [\p{Latin}\d_][\p{Latin}\d_.+%'-]*+
    @ [\p{Latin}\d-]++ (?:\.[\p{Latin}\d-]++)*
"""
_SEGMENT = rf"(?:(?!{_PARTICLE})[\w.@%+~*$-])++"
_PATH = rf"""
    (?<![\w/\\.~*@%+$<>)\]{_HELD}-]) (?:
        (?: [A-Za-z]: | \\ | %\w++% | \.{{1,2}} ) \\
        (?: {_SEGMENT} (?:\ [A-Z(][\w()]*+){{0,3}} \\ )* (?:{_SEGMENT})?
      | {_SEGMENT} (?: \\ {_SEGMENT} ){{2,}}
      | (?: ~ | \.{{1,2}} | \$\w++ | [A-Za-z]: )? (?: /(?!\d+\b) {_SEGMENT} ) (?: / {_SEGMENT} )* /?
      | (?: src|lib|bin|docs?|tests?|usr|etc|var|tmp|dist|\.\w++ ) (?: / {_SEGMENT} )+ /?
      | (?: {_SEGMENT} / )++ (?: (?=[\w.-]*?\w[._][A-Za-z]) {_SEGMENT} | (?![\w{_HELD}]) )
    )
"""
_PRINTF = r"""
    (?<!\d) % (?: \d+\$ | \([\w.-]++\) | <\w++> )? [-+\#0']* (?:\d+|\*)? (?:\.(?:\d+|\*))?
    (?:hh?|ll?|[zjt](?=[diux]))? [A-Za-z@]
"""
_VARIABLE = rf"""
    %{_NAME}%(?![A-Za-z]) | {_PRINTF} | %% | (?<!\d)%L?\d{{1,2}}(?!\d)
  | [$\#%]? \{{ (?: [^{{}}{_HELD}] | \{{ (?: [^{{}}{_HELD}] | \{{\w*+\}} ){{0,200}}+ \}} ){{0,200}}+ \}}
  | <%[^%{_HELD}]{{1,200}}+%> | \[\[[^\[\]{_HELD}]{{1,100}}+\]\]
  | \$\$[^${_HELD}]{{1,300}}+\$\$ | (?<!\w)\$[^\s\d$,.{_HELD}][^${_HELD}]{{0,100}}+(?<![\s/:])\$(?!\w)
  | \$t?\((?![\d.,]+\))[^(){_HELD}]{{1,100}}+\) | \${_NAME}(?:\.{_NAME})* | (?<![\w:{_HELD}]):{_NAME}:?
"""
_CODE = rf"""
    (?<!`)(?P<ticks>`{{1,3}})(?!`) [^`{_HELD}]{{1,500}}+ (?P=ticks)
  | </?[A-Za-z0-9][\w:.-]*+
    (?: \s[^<>={_HELD}]{{1,40}}+=[^<>{_HELD}]{{1,500}}+ | (?<!\d)(?:\ [\w-]++){{0,2}}\ ?/? ) >
  | <!--[^<>{_HELD}]{{0,500}}+> | &(?:[A-Za-z]{{2,10}}|\#\d{{1,7}}|\#x\p{{AHex}}{{1,6}});
  | \\[A-Za-z]++(?:\{{[^{{}}{_HELD}]{{0,200}}+\}})+ | \\(?:u\p{{AHex}}{{4}}|x\p{{AHex}}{{2}}|[nrt]|[A-Za-z]++)
  | \x1b\[[\d;]*+[A-Za-z] | [\x00-\x08\x0e-\x1f\x7f\u2066-\u2069⁇]
  | (?<![\w-]) (?: --[A-Za-z][A-Za-z0-9-]*+(?:=[^\s{_HELD}]*[\w}}>\]])? | (?<![^\s(\[])-[A-Za-z]{_END} )
  | (?<![\w&]) [@\#][\p{{L}}_](?:(?!{_PARTICLE})\w)*+(?:[./-]\w++)*
  | (?<!\S) [^\s{_HELD}\p{{Han}}\p{{Hiragana}}\p{{Katakana}}\p{{Thai}}]{{{LONGEST_WORD + 1},}}+
"""
# What a model is never shown. A path does not keep the full stop after it.
OPAQUE = Pattern(rf"(?x) (?P<address> {_URL} | {_EMAIL} ) | (?P<path> {_PATH} ) | {_VARIABLE} | {_CODE}")
# A sign is a quick look that finds whatever its pattern might. It opens with one class of rare characters,
# which `re` skips to several times faster than it tries alternatives.
OPAQUE_SIGN = re.compile(
    r"[/\\@%{<\[$`&#\x00-\x08\x0e-\x1f\x7f\u2066-\u2069⁇.:-](?:(?<![.:-])|(?<=www\.)|(?<=:)\w|(?<=-)(?<!\w-)[\w-])"
)
COUNTING = Pattern(
    r"(?i)%[^A-Za-z(]*(?:\(\w+\))?[\d.]*l*[diuf]|#"
    r"|[$%]?[{(]*\s?(?:n|num|number|total|amount|\w*count|num_\w+)(?:[,:].*|\s?[})]*s?)",
)

_DATE_FIELD = r"(?: [yY]{2,4} | M{1,4} | [dD]{1,4} | Do | E{3,4} | [Hh]{1,2} | mm | ss | SSS ) (?![\w'’])"
_DATE_PATTERN = rf"""
    (?= (?: {_DATE_FIELD} [\ ,./:-]{{1,2}} ){{0,6}}
        (?: [yY]{{4}} | MMM+\ [dD] | [dD]\ MMM | [Hh]{{1,2}}:mm | mm:ss
          | (?:MM|dd|DD)[./-](?:MM|dd|DD|yy|YY) ) )
    {_DATE_FIELD} (?: [\ ,./:-]{{1,2}} {_DATE_FIELD} ){{0,8}} (?: (?<=mm|ss)\ [aA] )?
"""
# What a model is shown as it stands, at first, since it reads much like a name.
IDENTIFIER = Pattern(
    rf"""(?x)
    \[\^?\d{{1,4}}(?:[,–-]\ ?\d{{1,4}})*\] | \*\.[A-Za-z0-9]++ | (?<![\w.)\]"'{_HELD}])\.[a-z][\w.-]*[a-z0-9]
  | [§¶]{{1,2}} \s? \d++ (?:\.\d++)+ (?:\(\w{{1,4}}\))*
  | (?<![\p{{Latin}}\d_]|\w[.]) (?:
        {_NAME} (?: (?:\.|::|->){_NAME} )* \( (?!(?:{ANY_LANGUAGE.optional_ending})\))
        (?: "[^"\n{_HELD}]{{0,100}}+" | [^()\s{_HELD}] ){{0,60}}+
        (?:(?<=,)\ [^()\s{_HELD}]{{1,30}}+){{0,6}} \)
      | {_NAME} (?: (?:::|->){_NAME} )+ | {_NAME} = (?: [\w./:-]*\w | (?=[{ATOMS}]) )
      | {_DATE_PATTERN}
      | (?<!['’-]) [a-z] \ ?[=<>≤≥≠≈]\ ? (?: [a-z](?!['’]) | -?\d++(?:\.\d\d?)?+(?![.,]?\d|\ ?%) )
      | IBAN | BIC | ISBN | (?<![,/]) [0-9]{{1,2}}\ [1-7]/[2-8] (?![/.,]\d)
      | (?=[A-Z]{{6}})(?<=(?:BIC|SWIFT)\b.{{1,24}}) [A-Z]{{6}}[A-Z0-9]{{2}}(?:[A-Z0-9]{{3}})?
      | (?:{ANY_LANGUAGE.modifier_keys}) (?: [+-][A-Za-z0-9]++ )+ | [A-Z](?:\+\+|\#)
      | (?<!-) (?=[A-Za-z0-9_.-]{{0,60}}?[A-Za-z_]{{3}}) [A-Za-z0-9_][A-Za-z0-9_-]*+
        (?: \.(?:[a-z_][A-Za-z0-9_]*+(?:-\w++)*|[A-Z]{{2,4}}|[A-Z][a-z]++[A-Z]\w*+|\d++(?=\.[a-z])) )+
      | __\w+__ | _*+[\p{{Latin}}\d]++ (?: _++[\p{{Latin}}\d]++ )+ _*+
      | [a-z]++[A-Z][A-Za-z0-9]*+ | [A-Z][a-z]{{2,}}+(?<!Mac)
        (?!(?:{ANY_LANGUAGE.capital_ending})\b)[A-Z][a-z][A-Za-z0-9]*+
      | [A-Z]{{2,}}+ (?: -[A-Z]++ )* -\d{{3,}}+ (?: -[A-Z0-9]++ )*
      | (?: [A-Za-z]++ | \d++(?!h\d\d\b)[A-Za-z]++ ) [0-9][A-Za-z0-9]*+ (?: [.-][0-9][A-Za-z0-9]*+ )*
      | [0-9]{{1,3}} (?: \.[0-9]{{1,3}} ){{3}} (?: :[0-9]++ )?
      | (?! \d{{1,3}}(?:\.\d{{3}})+\b | \d\d?\.\d\d?\.\d{{4}} | \d\d\.\d\d\.\d\d\b )
        [0-9]++ (?: \.[0-9]++ ){{2,}}
      | (?<![/-]) [0-9]++ (?: [/-][0-9]++ ){{2,}} | \+[0-9]{{1,3}} (?: [\ -][0-9]{{2,}}+ ){{2,}}
    ) {_END}
    """,
)
IDENTIFIER_SIGN = re.compile(
    r"""[_=+\#<>≤≥≠≈§¶\[*(:./0-9A-Zy-] (?:
        (?<![(:./0-9A-Zy-]) | (?<=[a-z][A-Z]) | (?<=\.)[A-Za-z] | (?<=\w\() | (?<=:)(?::|mm|ss) | (?<=dd[./-])
      | (?<=[A-Za-z]\d) | (?<=[A-Za-z]-)\d | (?<=\d)(?:[./-]\d+[./-]\d|\ \d/)
      | (?<=rl-|lt-|ft-|md-|rg-) | (?<=yy|YY|MM|DD) | (?<=BAN|BIC|SBN|IFT)
    )""",
    re.VERBOSE,
)

_PICTURE = r"(?![°©®™℠№℃℉])(?=[\p{So}\p{Extended_Pictographic}\p{Regional_Indicator}]|[\d#*]\uFE0F?\u20E3)\X"
_FACE = rf"""
    (?<![^\s{_HELD}]) (?: [:;=]['-]?[()DPpO/|*]++ | </?3++ | [xX]D++ | [oOT][_.][oOT]
      | (?=[^\s{_HELD}]{{0,20}}?[_^°ツωᴗ‿◕ಠ])
        (?: [^\s\w{_HELD}] | _ | (?<![\p{{L}}\d])[^\P{{L}}A-Za-z](?![\p{{L}}\d]) ){{3,30}}+
    ) (?=[.,!?]?(?:[\s{_HELD}]|$))
  | \^\^++ | {ANY_LANGUAGE.laughter}
"""
# Emoji, faces and rules, which a sentence reads the same without.
ORNAMENT = Pattern(rf"(?x) {_FACE} | (?:{_PICTURE})++ (?:\ (?:{_PICTURE})++)*")
ORNAMENT_SIGN = re.compile(
    r"""[^\sa-zA-CE-Z0-9,'"?!()À-ÖØ-öø-ɏ‘’“”„«»–—\u0900-\u097f가-힣-](?:(?<![D.])|(?<=[xX]D)|(?<=[oOT]\.)[oOT])"""
)

TYPED_TAG = Pattern(r"<(?P<closes>/)?(?!(?i:br|img)(?![\w:.-]))(?P<name>[\w:.-]++)[^<>]*+(?<!/)>")
# Stars, underscores or square brackets typed round words, with a link's address if one follows.
EMPHASIS = Pattern(
    rf"""(?x)
    (?<![\w*~]) (?P<mark>\*{{1,3}}|_{{1,2}}|~~) (?!\s) (?P<words>[^*_~]{{1,300}}+) (?<!\s)
    (?P=mark) (?![\p{{Latin}}\d*~])
  | \[ (?P<words>[^\[\]]{{1,300}}+) \] (?: \( [^\s(){TAGS}]{{1,300}}+ \) )?
    """,
)
