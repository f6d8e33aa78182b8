import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import softspan
from support import make, split_sets


def exemptions(estimator):
    return {"check_estimators_dtypes": "its integer data has an all-zero set, which is refused"}


@parametrize_with_checks(
    [kind() for kind in softspan.METHODS.values()], expected_failed_checks=exemptions
)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


@pytest.fixture(params=["array", "list", "objects"])
def sorted_sets(request):
    """Sorted by class, so that unstratified folds would fail."""
    sets, labels, _, _ = split_sets(3, 6)
    sets, labels = sets[np.argsort(labels)], np.sort(labels)
    ragged = [s[: 8 + i % 5] for i, s in enumerate(sets)]
    forms = {"array": sets, "list": ragged, "objects": np.array(ragged, dtype=object)}
    return forms[request.param], labels


def test_cross_validation_is_stratified(name, sorted_sets):
    assert cross_val_score(make(name), *sorted_sets, cv=3, error_score="raise").mean() > 0.9


def test_grid_search_over_a_pipeline(sorted_sets):
    pipeline = make_pipeline(softspan.OSM(), softspan.GCMSM())
    search = GridSearchCV(pipeline, {"gcmsm__m": np.array([2, 3])}, cv=3, error_score="raise")
    assert search.fit(*sorted_sets).best_score_ > 0.9
    assert search.best_estimator_[-1].m_ == search.best_params_["gcmsm__m"]


def test_features_parameters_can_be_searched_and_cloned():
    images = split_sets(3, 4, features=144)[0].reshape(12, 12, 12, 12)
    model = softspan.GMSM(features=softspan.ImageFeatures()).set_params(features__size=4)
    done = cross_validate(clone(model), images, np.arange(12) % 3, cv=2, return_estimator=True)
    assert done["estimator"][0].n_features_in_ == 16
