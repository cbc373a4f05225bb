"""The report's section on costs that are known only to lie in ranges."""

from csviz.evaluation.ranges import range_lines
from csviz.figures.views.catalog import VIEWS
from csviz.report.markup import paragraph, views
from csviz.report.subject import Subject


def ranges(subject: Subject) -> str:
    if not (lines := range_lines(subject.result)):
        return ""
    names = [name for name in ("cost-curve", "drummond-holte") if VIEWS[name].applies(subject.result)]
    return "".join(paragraph(line) for line in lines) + views(subject.scene, names, 3.6)
