"""The two maps are the main views. One shows the model's decisions, and the other its belief about the class.

Either can show all the classes at once, or one class or action alone as a surface with contours. Of two classes, one
tells all, so they are always shown that way.
"""

from dataclasses import replace

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.figures.elements import risk_name, with_unit
from csviz.figures.figure import Figure, Key
from csviz.figures.maps import overlays, scales
from csviz.figures.maps.painter import MapPainter, painter_of
from csviz.figures.scene import Scene, surface_names


def name_alone(scene: Scene) -> str | None:
    """Return the class or action that the viewpoint shows alone, or None if it shows them all."""
    names = surface_names(scene.result.experiment.costs)
    viewpoint = scene.viewpoint
    if viewpoint.surface == "alone" and 0 <= viewpoint.alone < len(names):
        return names[viewpoint.alone]
    return None


def index_shown(scene: Scene, names: tuple[str, ...]) -> int | None:
    """Return which of these classes or actions to show alone: the one asked for, the second of two, or none."""
    name = name_alone(scene)
    if name is not None and name in names:
        return names.index(name)
    return 1 if len(names) == 2 else None


def predictor(scene: Scene) -> Figure:
    """Draw the decisions, or if the viewpoint asks for it the surface of one action, or the expected cost."""
    painter = painter_of(scene)
    viewpoint = scene.viewpoint
    model = scene.result.model
    actions = model.costs.actions
    has_risk = painter.surface.response.risk is not None
    name = name_alone(scene)
    if name is not None and name in actions:
        return _action_surface(painter, actions.index(name))
    if viewpoint.surface == "cost" and has_risk:
        return _decision_cost(painter)
    if model.plays_game and len(actions) == 2 and "unsure" in viewpoint.layers:
        return painter.with_decision_marks(_action_surface(painter, action=1))

    if model.plays_game:
        title = "Predictor: what it would choose"
    elif has_risk and model.estimator.is_cost_sensitive:
        best = "greatest" if model.costs.gains else "least"
        title = f"Decisions: the {best} {risk_name(scene.result)}"
    else:
        title = "Decisions"
    noun = model.costs.wording.noun
    note = f"This model has no expected {noun} to show." if viewpoint.surface == "cost" else ""
    return painter.draw_decisions(title, note)


def adversary(scene: Scene) -> Figure:
    """Draw the model's belief about the class: the adversary's strategy, the class probabilities or the scores."""
    painter = painter_of(scene)
    model = scene.result.model
    belief = painter.surface.response.belief
    if belief is None:
        note = "This model gives no probabilities for the classes."
        return painter.draw_decisions("Decisions again: no posteriors", note)

    actual = index_shown(scene, model.costs.classes)
    if model.plays_game:
        return _adversary_strategy(painter, belief, actual)
    if actual is not None:
        figure = _class_surface(painter, belief, actual, model.is_calibrated)
    elif model.is_calibrated:
        figure = painter.draw_majority("Class probabilities", "probability of the likeliest class", belief)
    else:
        figure = painter.draw_majority("Class scores: not calibrated", "score of the leading class", belief)
    return _with_gaussians(figure, painter)


def probability(scene: Scene) -> Figure:
    """Draw the probability of one class, or the surface of one action.

    A model that has no class probabilities shows how it leans towards the class's action instead. For the adversarial
    model, that is the predictor's strategy.
    """
    painter = painter_of(scene)
    model = scene.result.model
    costs = model.costs
    response = painter.surface.response
    name = name_alone(scene) or costs.classes[index_shown(scene, costs.classes) or 0]
    if name not in costs.classes:
        return _action_surface(painter, costs.actions.index(name))

    actual = costs.classes.index(name)
    if model.plays_game and response.probabilities is not None:
        return _class_surface(painter, response.probabilities, actual, is_calibrated=True)
    if model.plays_game or response.belief is None:
        return _action_surface(painter, int(costs.right_actions[actual]))
    return _with_gaussians(_class_surface(painter, response.belief, actual, model.is_calibrated), painter)


def _class_surface(painter: MapPainter, shares: Floats, actual: int, is_calibrated: bool) -> Figure:
    """Draw one class's column of the probabilities or scores, which have shape (n_nodes, n_classes)."""
    palette = painter.scene.palette
    name = palette.costs.classes[actual]
    noun = "probability" if is_calibrated else "score"
    title = f"Probability of {name}" if is_calibrated else f"Score of {name}: not calibrated"
    return painter.draw_surface(title, shares[:, actual], scales.class_scale(f"{noun} of {name}", palette, actual))


def _adversary_strategy(painter: MapPainter, strategy: Floats, actual: int | None) -> Figure:
    """Draw how often the adversary plays one class, or with None each class. `strategy` is (n_nodes, n_classes)."""
    palette = painter.scene.palette
    classes = palette.costs.classes
    patches = painter.patches
    if actual is None:
        title = "Adversary: worst-case labels"
        if patches is None or len(classes) < 2:
            return painter.draw_majority(title, "share of the class played most", strategy)
        return painter.draw_stripes(title, patches)

    name = classes[actual]
    title = f"Adversary: how often it plays {name}"
    scale = scales.class_scale(f"how often {name} is played", palette, actual)
    if patches is None:
        return painter.draw_surface(title, strategy[:, actual], scale)
    names = (name, classes[1 - actual]) if len(classes) == 2 else ()
    return painter.draw_plateaus(title, strategy[:, actual], scale, patches, names)


def _action_surface(painter: MapPainter, action: int) -> Figure:
    """Draw how often the predictor plays an action. Another model shows what it would cost, or else its score."""
    scene = painter.scene
    model = scene.result.model
    response = painter.surface.response
    name = model.costs.actions[action]
    if model.plays_game:
        title = f"Predictor: how often it plays {name}"
        label = f"how often {name} is played"
    elif response.risk is not None:
        title = f"{_cost_name(painter).capitalize()} of choosing {name}"
        return _cost_surface(painter, title, np.full(len(response.decisions), action))
    else:
        title = f"Leaning towards {name}"
        label = f"score of {name}"
    scale = scales.action_scale(label, scene.palette, action)
    return painter.draw_surface(title, response.preference[:, action], scale)


def _decision_cost(painter: MapPainter) -> Figure:
    """Draw each decision's expected cost; or for a model without probabilities its risk score, which has no unit."""
    response = painter.surface.response
    if response.expected is None and painter.scene.result.model.plays_game:
        title = "Risk score against the adversary"
    else:
        title = f"The decision's {_cost_name(painter)}"
    return _cost_surface(painter, title, response.decisions)


def _cost_name(painter: MapPainter) -> str:
    """Return what to call an action's cost under the model's belief. It is a real cost only under probabilities."""
    if painter.surface.response.expected is None:
        return "risk score"
    return f"expected {painter.scene.result.model.costs.wording.noun}"


def _cost_surface(painter: MapPainter, title: str, actions: Ints) -> Figure:
    """Draw the cost, under the model's belief, of one action at each node. `actions` has shape (n_nodes,)."""
    result = painter.scene.result
    response = painter.surface.response
    assert response.expected_costs is not None
    values = response.expected_costs[np.arange(len(actions)), actions]
    label = _cost_name(painter)
    if response.expected is not None:
        values = result.model.costs.wording.signed(values)
        label = with_unit(label, result)
    if result.model.surcharges is not None:
        title += ", with surcharges"

    scale = scales.cost_scale(label, painter.scene.palette, float(values.min()), float(values.max()))
    if response.expected is None and painter.patches is not None:
        return painter.draw_plateaus(title, values, scale, painter.patches)
    return painter.draw_surface(title, values, scale)


def _with_gaussians(figure: Figure, painter: MapPainter) -> Figure:
    """Add the outlines of a mixture's components, just over the image, if that layer is on."""
    ellipses = overlays.ellipses(painter.scene, painter.plane)
    if not ellipses:
        return figure
    image, *overlay = figure.layers
    key = Key("Gaussians, at 2σ", painter.scene.palette.muted, "circle", hollow=True)
    return replace(figure, layers=[image, *ellipses, *overlay], legend=[*figure.legend, key])
