"""The table of subcommands.

Each is the module of its name in this folder, imported only when it is called. It has `add_arguments(parser)` and
`execute(arguments) -> Reply`, and imports scikit-learn, pandas and matplotlib late, so that its `--help` is quick.
"""

COMMANDS = {
    "inspect": "Say how a data file is read.",
    "train": "Train a model, and say what its decisions cost.",
    "predict": "Add a saved model's decisions to the rows of a file.",
    "plot": "Draw a data or experiment file as PNG, SVG or PDF.",
    "explain": "Say which columns matter, where the cost falls, and whether to trust the probabilities.",
    "run": "Run a saved experiment.",
    "report": "Write a self-contained HTML report.",
    "export": "Turn a saved model into a Python file that needs only numpy.",
    "compare": "Compare models on the same splits.",
    "reproduce": "Rerun a paper's tables and figures.",
}
