"""The report's section on costs that are known only to lie in ranges."""

from csviz.analysis.ranges import range_lines
from csviz.exports.report.markup import paragraph, views
from csviz.exports.report.subject import Subject
from csviz.figures.views.catalog import VIEWS


def ranges(subject: Subject) -> str:
    if not (lines := range_lines(subject.result)):
        return ""
    names = [name for name in ("cost-curve", "drummond-holte") if VIEWS[name].applies(subject.result)]
    return "".join(paragraph(line) for line in lines) + views(subject.scene, names, 3.6)
