"""The fitted scorecard or tree."""

from csviz.models.blend.model import BlendBasedModel
from csviz.models.readable.wording import Terms, rule_text


class ReadableModel(BlendBasedModel):
    """A fitted model whose rule is a `Scorecard` or a `QuestionTree`. It implements `PrintsItsRule`."""

    def printed_rule(self, terms: Terms | None = None) -> str:
        """Return the whole rule as text. By default it is in the terms of the model's own cost matrix."""
        return rule_text(self.rule_, terms or Terms.of(self.costs))

    def effort(self) -> float:
        """Return roughly what answering at one point takes, which is little however many columns there are."""
        return 1.0
