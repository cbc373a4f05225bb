"""`csviz reproduce`: a paper's tables and figures."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from csviz.cli import options, workers
from csviz.cli.terminal import Reply
from csviz.common.errors import InputError
from csviz.evaluation.parallel import check_jobs
from csviz.papers.catalog import FIGURE_FORMATS, STUDIES, SUMMARY_FILE, Setup
from csviz.scripting.words import read_names
from csviz.storage.outputs import FIGURE, TABLE, Output, ProtectedFile, check_outputs


def add_arguments(parser: ArgumentParser) -> None:
    """Add the arguments of `csviz reproduce`."""
    summaries = "; ".join(f"{name}: {study.summary}" for name, study in STUDIES.items())
    parser.add_argument("study", metavar="NAME", choices=STUDIES, help=summaries)
    options.add_output(
        parser,
        "--out",
        _study_files,
        metavar="DIR",
        type=Path,
        required=True,
        help="where to write; run it again to resume after a stop",
    )
    parser.add_argument("--first-seed", metavar="N", type=int, help="for other cost matrices or samples (default: 0)")
    parser.add_argument(
        "--data",
        metavar="DIR",
        type=Path,
        help="the benchmark's NAME/train.csv and NAME/test.csv (default: the sets that scikit-learn bundles)",
    )
    parser.add_argument("--methods", metavar="A,B...", type=read_names, help="only these of the benchmark's methods")
    parser.add_argument("--trials", metavar="N", type=int, help="of the mixture study (default: 30)")
    workers.add_workers(parser)


def _study_files(arguments: Namespace) -> list[Output]:
    """Return the files that the study will write in its folder. In a folder yet to be made, none can be lost."""
    folder = arguments.out
    if not folder.is_dir():
        return []
    study = STUDIES[arguments.study]
    tables = [Output(folder / f"{name}.csv", TABLE) for name in study.tables]
    figures = [Output(folder / f"{name}.{suffix}", FIGURE) for name in study.figures for suffix in FIGURE_FORMATS]
    return [Output(folder / SUMMARY_FILE, TABLE), *tables, *figures]


def execute(arguments: Namespace) -> Reply:
    """Run the study, and write its tables and figures."""
    study = STUDIES[arguments.study]
    all_options = [option for any_study in STUDIES.values() for option in any_study.options]
    given = {option: getattr(arguments, option) for option in all_options if getattr(arguments, option) is not None}
    unused = [option for option in given if option not in study.options]
    if unused:
        raise InputError(f"The study {arguments.study!r} has no use for --{unused[0]}.")
    if given.get("first_seed", 0) < 0:
        raise InputError(f"The first seed cannot be negative; got {arguments.first_seed}.")
    check_jobs(arguments.jobs)
    data_files = arguments.data.glob("*/*.csv") if arguments.data else ()
    inputs = [ProtectedFile.at(path) for path in data_files if path.stem in ("train", "test")]
    check_outputs(options.outputs_of(arguments), inputs)
    with workers.on_cluster(arguments.scheduler):
        text, facts = study.run(Setup(arguments.out, arguments.jobs, **given))
    return Reply(text, facts)
