"""The HTML reports: one on a result, and one on a scored file. Each is a single self-contained page.

Python gathers plain values (`result_report`, `scoring_report`), and the Jinja2 templates in `templates/` hold all the
markup. To add a section to the result's report, write a function that returns its values, list it in
`result_report.SECTIONS`, and lay it out in `templates/result.html`.
"""
