"""The HTML pages: a report on a result, one on a scored file, and the `interactive_page`. Each is self-contained.

Python gathers plain values (`result_report`, `scoring_report`), and the Jinja2 templates in `templates/` hold all the
markup. To add a section to the result's report, write a function that returns its values, list it in
`result_report.SECTIONS`, and lay it out in `templates/result.html`.
"""
