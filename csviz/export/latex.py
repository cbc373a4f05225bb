"""Any text as LaTeX that compiles under every engine, with no package."""

import re
import unicodedata

# Under pdfLaTeX, a letter that the document has not set up is an error. This prints a stand-in for it instead.
LETTER = r"\csvizletter"
LETTER_DEFINITION = (
    rf"\providecommand{{{LETTER}}}[2]{{\ifdefined\Umathcode#1\else"
    r"\ifcsname u8:\detokenize{#1}\endcsname#1\else#2\fi\fi}"
)

_GREEK = (
    "αalpha βbeta γgamma δdelta εvarepsilon ζzeta ηeta θtheta ιiota κkappa λlambda μmu νnu ξxi πpi ρrho ςvarsigma "
    "σsigma τtau υupsilon φvarphi χchi ψpsi ωomega "
    "ΓGamma ΔDelta ΘTheta ΛLambda ΞXi ΠPi ΣSigma ΥUpsilon ΦPhi ΨPsi ΩOmega"
)
_SIGNS = (
    "×times ±pm ∓mp ≤leq ≥geq ⩽leq ⩾geq ≠neq ≈approx ≡equiv ∼sim ≪ll ≫gg ∞infty ∈in ∉notin ∑sum √surd ∂partial ∆Delta "
    "∩cap ∪cup ∅emptyset →rightarrow ←leftarrow ↔leftrightarrow ↑uparrow ↓downarrow ⇒Rightarrow ′prime"
)
_SPELLINGS = {
    **{mark: "\\" + mark for mark in "&%$#_{}"},
    **{word[0]: rf"$\{word[1:]}$" for word in f"{_GREEK} {_SIGNS}".split()},
    **dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧ", "ABEZHIKMNOPTX", strict=True)),
    # The default font encoding lacks these.
    **{letter: rf"{{\fontencoding{{T1}}\selectfont {letter}}}" for letter in "ÐÞðþĄąĐđĘęĮįŊŋŲųǪǫ˛«»‚„‹›"},
    "ο": "$o$",
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # At the start of a row, these would be read as options of the \\ before them.
    "[": "{[}",
    "*": "{*}",
    "`": r"\textasciigrave{}",
    "−": "$-$",
    "–": "--",
}
_CURRENCIES = {"₹": "INR", "₽": "RUB", "₺": "TRY", "₪": "ILS", "₴": "UAH", "₸": "KZT", "₿": "BTC"}
_ALWAYS_SET_UP = re.compile(r"[ -~¡-ÿ€]|(?![ĦħĸĿŀŉŦŧ])[Ā-ž]")


def latex_text(text: str) -> str:
    """A text that uses `LETTER` needs `LETTER_DEFINITION` before it."""
    parted = re.sub("-(?=-)", "-\0", unicodedata.normalize("NFC", text))
    return "".join("{}" if letter == "\0" else _spelt(letter) for letter in parted)


def _spelt(letter: str) -> str:
    if letter in _SPELLINGS or _ALWAYS_SET_UP.fullmatch(letter):
        return _SPELLINGS.get(letter, letter)
    bare = [part for part in unicodedata.normalize("NFKD", letter) if not unicodedata.combining(part)]
    is_known = bare and all(part in _SPELLINGS or _ALWAYS_SET_UP.fullmatch(part) for part in bare)
    stand_in = "".join(map(_spelt, bare)) if is_known else _CURRENCIES.get(letter, f"(U+{ord(letter):04X})")
    return stand_in if unicodedata.category(letter)[0] == "C" else f"{LETTER}{{{letter}}}{{{stand_in}}}"
