import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from sklearn import config_context
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import softspan
from support import VARIANTS, make, split_sets


def exemptions(estimator):
    if estimator.method == "auto":
        return {}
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


def as_frames(sets, columns="abcdef"):
    return [pd.DataFrame(frames, columns=list(columns)) for frames in sets]


def test_column_names_are_remembered_saved_and_checked(name, tmp_path):
    sets, labels, queries, _ = split_sets(features=6)
    make(name).fit(as_frames(sets), labels).save(tmp_path / "model")
    model = softspan.load(tmp_path / "model")
    assert model.feature_names_in_.tolist() == list("abcdef")
    with pytest.warns(UserWarning, match="valid feature names"):
        np.testing.assert_array_equal(model.predict(as_frames(queries)), model.predict(queries))
    for columns, cause in [("fedcba", "same order"), ("abcdez", "unseen at fit time")]:
        wrong = as_frames(queries, columns)
        for call, given in [(model.predict, wrong), (model.classify, wrong[0])]:
            with pytest.raises(ValueError, match=cause):
                call(given)
        with pytest.raises(ValueError, match=cause):
            model.stream().push(wrong[0].iloc[0])


@pytest.mark.parametrize("name", [name for name in VARIANTS if hasattr(make(name), "transform")])
def test_set_output_gives_a_data_frame_for_each_set(name, problem):
    sets, labels, queries, _ = problem
    plain = make_pipeline(make(name), softspan.GMSM()).fit(sets, labels)
    framed = clone(plain).set_output(transform="pandas").fit(sets, labels)
    first = framed[0].transform(queries)[0]
    assert first.columns.tolist() == framed[1].feature_names_in_.tolist()
    np.testing.assert_array_equal(first, plain[0].transform(queries)[0])
    np.testing.assert_array_equal(framed.predict(queries), plain.predict(queries))


def test_image_features_under_a_global_pandas_setting():
    images = np.abs(split_sets(features=144)[0]).reshape(12, 12, 12, 12)
    with config_context(transform_output="pandas"):
        sets = softspan.ImageFeatures("pixels", 4).fit_transform(images)
    assert (len(sets), sets[0].shape) == (12, (12, 16))


@pytest.mark.parametrize("classes", [2, 3])
def test_scorers_that_need_probabilities(name, classes):
    sets, labels, _, _ = split_sets(classes, 8)
    model = make(name) if name == "auto" else make(name, probability=True)
    scores = cross_validate(model, sets, labels, cv=2, scoring=["roc_auc_ovr", "neg_log_loss"])
    assert scores["test_roc_auc_ovr"].mean() > 0.95
    assert scores["test_neg_log_loss"].mean() > -0.5
    probabilities = cross_val_predict(model, sets, labels, cv=2, method="predict_proba")
    np.testing.assert_allclose(probabilities.sum(1), 1)


def test_a_normalised_kernel_suits_clustering():
    sets, labels, _, _ = split_sets(3, 6)
    kernel = softspan.pairwise_similarity(sets, m=3, normalize=True)
    assert (kernel == kernel.T).all() and (kernel.diagonal() == 1).all() and kernel.max() <= 1
    clusters = fcluster(linkage(squareform(1 - kernel), "average"), 3, "maxclust")
    assert len(set(zip(clusters, labels, strict=True))) == 3
