"""The estimators of the comparison methods. They are public under `csviz.models.peers`, which has their training.

Each takes `cost`, a `CostMatrix` or None for zero-one, and `random_state`. Each is a dataclass only so that its
`__init__` is written for it; scikit-learn prints and compares estimators itself.
"""

from dataclasses import KW_ONLY, dataclass

from csviz.costs.matrix import CostMatrix
from csviz.estimators.base import CostSensitiveClassifier, ProbabilisticClassifier
from csviz.models.peers import entry


@dataclass(eq=False, repr=False)
class _Peer(CostSensitiveClassifier):
    """The parameters that every comparison method takes. Only `cost` may be given by position."""

    cost: CostMatrix | None = None
    _: KW_ONLY
    random_state: int | None = 0


@dataclass(eq=False, repr=False, kw_only=True)
class LogisticPlugIn(_Peer, ProbabilisticClassifier):
    """Fits a logistic regression, and takes the action of least risk.

    Parameters
    ----------
    features : "linear", "quadratic" or None
    C : float or None
        The inverse of the penalty, as in scikit-learn. Either is tuned by cross-validated log loss if it is None.
    """

    kind = entry.LOGISTIC
    features: str | None = None
    C: float | None = None


@dataclass(eq=False, repr=False, kw_only=True)
class CostBlind(_Peer, ProbabilisticClassifier):
    """Fits a logistic regression, and predicts the likeliest class whatever the costs. It is untuned, to be quick.

    Parameters
    ----------
    features : "linear", "quadratic" or None
        None is quadratic up to 20 columns, and linear beyond.
    C : float
        The inverse of the penalty, as in scikit-learn.
    """

    kind = entry.COST_BLIND
    features: str | None = None
    C: float = 1.0


@dataclass(eq=False, repr=False, kw_only=True)
class Reweighted(_Peer):
    """Fits a logistic regression in which each row weighs the sum of its class's regrets. It is exact for two classes.

    `features` and `C` are as for `LogisticPlugIn`, and are tuned before the reweighting.
    """

    kind = entry.REWEIGHTED
    features: str | None = None
    C: float | None = None


@dataclass(eq=False, repr=False, kw_only=True)
class SVMPlugIn(_Peer, ProbabilisticClassifier):
    """Fits an SVM with LIBSVM's probability estimates, and takes the action of least risk.

    Parameters that are None are tuned by cross-validated error. With `kernel` and `scaling` None, it has the same
    choice as the adversarial model's "auto".

    Parameters
    ----------
    kernel : "rbf", "laplacian", "quadratic" or None
    scaling : "standard", "minmax", "rank" or None
    gamma : float or None
        It is relative to the spread of the scaled rows.
    C : float or None
    """

    kind = entry.SVM
    kernel: str | None = "rbf"
    scaling: str | None = "standard"
    gamma: float | None = None
    C: float | None = None


@dataclass(eq=False, repr=False, kw_only=True)
class ForestPlugIn(_Peer, ProbabilisticClassifier):
    """Fits a random forest, and takes the action of least risk under its votes.

    Parameters
    ----------
    n_estimators : int
    min_samples_leaf : int or None
        None is tuned out of bag.
    """

    kind = entry.FOREST
    n_estimators: int = 200
    min_samples_leaf: int | None = None


@dataclass(eq=False, repr=False, kw_only=True)
class MetaCost(_Peer):
    """Bags trees, relabels each row with its action of least risk, and fits again (Domingos, 1999).

    Its parameters are those of `ForestPlugIn`.
    """

    kind = entry.METACOST
    n_estimators: int = 200
    min_samples_leaf: int | None = None


@dataclass(eq=False, repr=False, kw_only=True)
class GuessAverseBoosting(_Peer):
    """Boosts least-squares fits under a guess-averse loss (Beijbom, Saberian, Kriegman and Vasconcelos, 2014).

    Parameters
    ----------
    loss : "gll" or "gel"
        "gel" is Σⱼ cⱼ exp(Sⱼ − S_y), and "gll" is log(1 + GEL).
    n_rounds : int
    features : "linear" or "quadratic"
    ridge : float or None
        The penalty on the least-squares fits, which overfit wide data. 0 is none, and None is tuned by cross-validated
        cost.
    """

    kind = entry.BOOSTING
    loss: str = "gll"
    n_rounds: int = 100
    features: str = "linear"
    ridge: float | None = None


@dataclass(eq=False, repr=False, kw_only=True)
class CSOVO(_Peer):
    """Fits an SVM for each pair of classes, and lets them vote (Lin, 2008 and 2010).

    Each SVM sees every row, labelled with the cheaper class of its pair and weighted by the saving.

    Parameters
    ----------
    gamma1, gamma0 : float or None
        The kernel is (γ₁ u·v + γ₀)² on columns scaled to [0, 1]. None is tuned by cross-validated cost.
    max_rows : int
        The most rows to train on. The commonest classes are thinned first.
    """

    kind = entry.ONE_VERSUS_ONE
    gamma1: float | None = None
    gamma0: float | None = None
    max_rows: int = 5000


@dataclass(eq=False, repr=False, kw_only=True)
class CSOVA(_Peer):
    """Fits an SVM for each class, on how much cheaper it is than the best other class. The highest score wins.

    Its parameters are those of `CSOVO`.
    """

    kind = entry.ONE_VERSUS_ALL
    gamma1: float | None = None
    gamma0: float | None = None
    max_rows: int = 5000


@dataclass(eq=False, repr=False, kw_only=True)
class StructuredSVM(_Peer):
    """Minimises ‖θ‖² + `trade_off` · Σᵢ maxⱼ (C[j, yᵢ] + fⱼ − f_yᵢ), on columns scaled to [0, 1].

    Parameters
    ----------
    trade_off : float
    features : "linear" or "quadratic"
    tol : float
        Training stops when the duality gap is at most this share of the objective.
    """

    kind = entry.STRUCTURED_SVM
    trade_off: float = 100.0
    features: str = "quadratic"
    tol: float = 0.01
