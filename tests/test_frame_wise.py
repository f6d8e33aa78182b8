"""FrameWise gives what the transformer gives for the stacked frames, in the form of the input."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import clone, config_context
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    KBinsDiscretizer,
    OneHotEncoder,
    StandardScaler,
)

import softspan
from softspan import FrameWise

NAMES = ["a", "b", "c", "d"]
LABELS = np.arange(12) % 2
CUBE = np.random.default_rng(0).normal(size=(12, 8, 4))
CUBE[:, :, 2] += 8 * LABELS[:, None]
RAGGED = [frames[: 6 + i % 3] for i, frames in enumerate(CUBE)]
TABLES = [pd.DataFrame(frames, columns=NAMES) for frames in RAGGED]
each_form = pytest.mark.parametrize("sets", [RAGGED, CUBE, TABLES], ids=["list", "cube", "tables"])


@each_form
def test_sets_keep_their_form(sets):
    step = FrameWise(StandardScaler())
    expected = StandardScaler().fit_transform(np.vstack(sets))
    for result in step.fit_transform(sets), pickle.loads(pickle.dumps(step)).transform(sets):
        assert (type(result), type(result[0])) == (type(sets), type(sets[0]))
        assert list(map(len, result)) == list(map(len, sets))
        assert_allclose(np.vstack(result), expected)
    assert not hasattr(step.transformer, "mean_")


@pytest.mark.parametrize("form", [np.asarray, np.ndarray.tolist, pd.DataFrame])
def test_rows_stay_rows(form):
    result = FrameWise(PCA(2)).fit_transform(form(CUBE[0]))
    assert isinstance(result, pd.DataFrame) == (form is pd.DataFrame)
    assert_allclose(result, PCA(2).fit_transform(CUBE[0]))


def test_images_are_flattened():
    images = CUBE.reshape(12, 8, 2, 2)
    assert_array_equal(FrameWise(FunctionTransformer()).fit_transform(images), CUBE)
    assert_array_equal(FrameWise(FunctionTransformer()).fit_transform(list(images)), CUBE)


def test_a_supervised_transformer_sees_each_frames_label():
    step = FrameWise(SelectKBest(k=1)).fit(TABLES, LABELS)
    assert list(step.feature_names_in_) == NAMES
    assert list(step.get_feature_names_out()) == ["c"]
    pd.testing.assert_frame_equal(step.transform(TABLES)[3], TABLES[3][["c"]])


def test_text_and_gaps_reach_the_transformer():
    sets = [
        pd.DataFrame({"x": [1, np.nan], "hand": "left"}),
        pd.DataFrame({"x": [3], "hand": "right"}),
    ]
    both = make_column_transformer((SimpleImputer(), ["x"]), (OneHotEncoder(), ["hand"]))
    first, second = FrameWise(both).fit_transform(sets)
    assert first.to_numpy().tolist() == [[1, 1, 0], [2, 1, 0]]
    assert second.columns[-1] == "onehotencoder__hand_right"


@each_form
@pytest.mark.parametrize("output", ["default", "pandas"])
def test_sparse_output_is_made_dense(sets, output):
    with config_context(transform_output=output):
        result = FrameWise(KBinsDiscretizer(3, strategy="uniform")).fit_transform(sets)
    assert_array_equal(np.vstack(result).sum(axis=1), 4)


@each_form
@pytest.mark.parametrize("globally", [False, True])
def test_pandas_output_in_a_pipeline(sets, globally):
    pipeline = make_pipeline(FrameWise(StandardScaler()), FrameWise(PCA(3)), softspan.PSS())
    expected = clone(pipeline).fit(sets, LABELS).decision_function(sets)
    if not globally:
        pipeline = clone(pipeline.set_output(transform="pandas"))
    with config_context(transform_output="pandas" if globally else "default"):
        assert_allclose(pipeline.fit(sets, LABELS).decision_function(sets), expected, atol=1e-4)
        result = pipeline[:-1].transform(sets)
    assert len(result) == len(sets)
    assert list(result[5].columns) == ["pca0", "pca1", "pca2"]
    assert list(pipeline[:-1].get_feature_names_out()) == ["pca0", "pca1", "pca2"]


def test_a_transformer_without_names_gets_numbered_ones():
    step = FrameWise(FunctionTransformer(np.abs)).set_output(transform="pandas")
    assert list(step.fit_transform(CUBE)[0].columns) == ["x0", "x1", "x2", "x3"]


def test_polars_frames_stay_polars():
    polars = pytest.importorskip("polars")
    sets = [polars.DataFrame(frames, schema=NAMES, orient="row") for frames in RAGGED]
    assert FrameWise(SelectKBest(k=1)).fit_transform(sets, LABELS)[2].equals(sets[2][["c"]])


@each_form
def test_grid_search_reaches_the_transformer(sets):
    pipeline = make_pipeline(FrameWise(PCA()), softspan.PSS())
    grid = {"framewise__transformer__n_components": [2, 3]}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(sets, LABELS)
    assert search.best_estimator_[0].transformer_.n_components_ in (2, 3)
    assert search.best_score_ > 0.9


@pytest.mark.parametrize(
    ("sets", "labels", "message"),
    [
        ([], None, "no sets"),
        (RAGGED, LABELS[1:], "11 labels, but X has 12 sets"),
        ([CUBE[0], CUBE[1, :, :3]], None, r"set 1 has frames of shape \(3,\)"),
        ([TABLES[0], TABLES[1][NAMES[::-1]]], None, "set 1 has columns"),
    ],
)
def test_bad_input(sets, labels, message):
    with pytest.raises(ValueError, match=message):
        FrameWise(StandardScaler()).fit(sets, labels)


def test_transform_needs_a_fit_on_the_same_columns():
    step = FrameWise(StandardScaler())
    with pytest.raises(NotFittedError):
        step.transform(TABLES)
    with pytest.raises(ValueError, match="feature names"):
        step.fit(TABLES).transform([TABLES[0][NAMES[::-1]]])
