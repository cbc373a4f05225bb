"""Small files whose figures mislead, or that hold today's decisions."""

import numpy as np


def written(path, **columns):
    rows = zip(*columns.values(), strict=True)
    path.write_text("\n".join(",".join(map(str, cells)) for cells in (columns, *rows)))
    return path


def noise(path, times=4, rows=150):
    random = np.random.default_rng(0)
    order = random.permutation(np.arange(rows).repeat(times))
    a, b, c = random.normal(size=(3, rows)).round(4)[:, order]
    return written(path, a=a, b=b, c=c, label=random.choice(["good", "bad"], rows)[order])


def loans(path, words=("approve", "refuse"), hides_refused=False, rows=600, **more):
    """`more` are further columns, each a function of whether the loans went bad and of a generator."""
    random = np.random.default_rng(1)
    debt, income, luck = random.normal(size=(3, rows)).round(3)
    bad, refused = debt - income + luck > 1, debt > 0.5
    label = np.where(refused & hides_refused, "", np.where(bad, "bad", "good"))
    extra = {name: make(bad, random) for name, make in more.items()}
    return written(path, debt=debt, income=income, **extra, label=label, today=np.array(words)[1 * refused])


COST_LINES = ["predicted \\ actual,good,bad", "good,0,5", "bad,1,0"]
