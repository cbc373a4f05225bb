"""Studies, which compare models while one thing about the world varies.

- `variations`: what can vary (training rows, class shares, features, wrong labels), and the world at each value.
- `backtest`: the variation over time, which trains on the past and tests on each period.
- `draws`: the repeated samples that a study averages over, and models of other samples for the maps.
- `running`: training and testing every model in every world.
- `results`: the curves, tables and verdict.
"""
