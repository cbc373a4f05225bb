"""Finding a column by its name, and what a name suggests that its column holds."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable

from csviz.common.errors import InputError
from csviz.common.text import listed
from csviz.readers.formats.table import Table
from csviz.runtime.reading.cells import name_key

# These patterns are matched against what `split_words` makes of a name.
LABEL_NAME = re.compile(r"(the |true |actual )?(class|label|target|outcome|klasse|classe|clase)(e?s| label| name)?")
LABEL_WORD = re.compile(
    r"\b(class|label|target|outcome|species|diagnosis|default(ed)?|churn(ed)?|fraud|survived|spam|approved)\b"
    r"|^(y|type|status|result|quality|grade|category|response|decision|variety|risk)$"
)
ID_NAME = re.compile(r"^id\b|\b(id|uuid|guid)$|^(unnamed\b.*|index|idx|row ?(names?)?)$")
# A person or a single case, such as patient_id. A branch, a doctor or a product is shared by many cases.
PERSON_NAME = re.compile(
    r"\b(patient|pat|cust(omer)?|client|member|subject|participant|person|user|account|employee|applicant|borrower"
    r"|respondent|household|case|record|order|transaction|session|first|last|full)"
    r"( ?(id|uuid|guid|no|nr|num|number|key|code|ref|name))?$"
    r"|\b(e ?mail|phone|address|surname|ssn|mrn|iban)$|^(id|uuid|guid|name|unnamed\b.*|index|idx|row ?(names?)?|)$"
)
COUNTER_NAME = re.compile(r"^#$| ?#$|\b(no|nr|num|number|key|code|ref|reference|serial|case|obs|record|sample)$")
DATE_NAME = re.compile(r"(?<!\bto )\b(date|datetime|timestamp|dob|datum|fecha)\b")


def split_words(name: str) -> str:
    """Return a name in lower case with spaces between its words, so that `customerID` and `customer_id` are alike."""
    without_camel_case = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.sub(r"([^\w#]|_)+", " ", without_camel_case).strip().lower()


def find_column(table: Table, wanted: str, file_name: str) -> str:
    """Return the name of the column that `wanted` means: by its name, its position from 1, or a name like its own."""
    names = table.names
    if wanted in names:
        return wanted
    if wanted in table.header:
        return names[table.header.index(wanted)]
    for number, name in enumerate(names, 1):
        if str(number) == wanted.strip():
            return name
    matches = match_columns([wanted], names)
    if matches:
        return matches[wanted]
    raise InputError(
        f"{file_name} has no column {wanted!r}. It has {listed(names, 12)}; "
        f"give a name, or a position from 1 to {len(names)}."
    )


def match_columns(wanted: Iterable[str], names: Collection[str]) -> dict[str, str]:
    """Return, for each wanted name that has one, its match among `names`.

    A match is the same name or, failing that, the only unmatched one that differs just in case or punctuation.
    """
    wanted = list(wanted)
    available = set(names)
    matches = {name: name for name in wanted if name in available}
    for make_key in (name_key, _key_without_punctuation):
        unmatched_by_key = defaultdict(list)
        for name in available.difference(matches.values()):
            unmatched_by_key[make_key(name)].append(name)
        for name in wanted:
            if name not in matches and len(unmatched_by_key[make_key(name)]) == 1:
                matches[name] = unmatched_by_key[make_key(name)].pop()
    return matches


def _key_without_punctuation(name: str) -> str:
    """Return what names that differ only in case, spaces, underscores, points and hyphens have in common."""
    return re.sub(r"[\s_.-]", "", name_key(name))
