"""What a column's name suggests that it holds. The patterns are for the name's `words`."""

import re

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


def words(name: str) -> str:
    """In lower case, with spaces between its words."""
    return re.sub(r"([^\w#]|_)+", " ", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)).strip().lower()
