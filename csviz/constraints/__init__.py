"""Limits on a model's decisions, and costs that are known only as ranges.

Both come down to finding the costs that an ordinary model should act on, the *implied costs*. Outcomes are still priced
at the user's own costs. This package works on plain values and knows nothing of experiments or results.

Limits: the path of `csviz train --limit`
-----------------------------------------
A limit bounds a share of the confusion matrix, such as "at most 2% of D called A". That is a linear constraint, so the
cheapest rule that keeps it is the usual rule for costs with a Lagrange multiplier added to the limited cells. A
multiplier is the limit's *price*, and the matrix of what is added holds the *surcharges*.

1. `limit.py`: the flag becomes a `Limit`, which may be a floor on precision. The same file measures one on an outcome.
2. `experiment/stages.py` fits the model at the user's own costs, and hands it to this package.
3. `held_out_decisions.py` cross-validates that model, to give its confusion matrix under any surcharges.
4. `constraint.py` gives each limit a *target* for the held-out rows, by the Clopper-Pearson bounds of `bounds.py`.
   `limit_search.py` asks for the multipliers that meet the targets. If there are none, it names the limits that
   conflict and the nearest ones that can be kept.
5. `multipliers.py` finds the multipliers, by bisection on each in turn.
6. `finding.py` holds what was found, which is kept with the model and stored in experiment files.
7. `experiment/run.py` checks the rule on the test rows. If a random split shows it to break a limit, steps 4 to 6 are
   repeated at a far higher confidence.
8. `limit_summary.py` measures the limits on the test rows, and gives the sentences and JSON that the command prints.

`frontier.py` repeats the search over the values of one limit, for the plot of cost against that limit.

Ranges
------
Where some costs are ranges, the model acts on the values within them that minimise the worst regret. Any limits are
then priced on top of those costs.

1. `ranges.py` estimates held-out class probabilities, poses the problem, and puts a confidence bound on the regret.
2. `minimax_regret.py` solves it, by the double oracle method.
3. `range_summary.py` gives the sentences and JSON.
"""
