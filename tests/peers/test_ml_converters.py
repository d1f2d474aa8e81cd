"""Fitted models, as skl2onnx and onnxmltools write them with their default options."""

import lightgbm
import numpy as np
import onnxmltools
import pytest
import xgboost
from judged import by_mortise, by_onnxruntime, normal
from onnxmltools.convert.common.data_types import FloatTensorType as BoosterInput
from skl2onnx import convert_sklearn, to_onnx
from skl2onnx.common.data_types import DictionaryType, FloatTensorType, StringTensorType
from sklearn import (
    calibration,
    cluster,
    compose,
    decomposition,
    ensemble,
    feature_extraction,
    feature_selection,
    gaussian_process,
    impute,
    linear_model,
    mixture,
    multiclass,
    naive_bayes,
    neighbors,
    neural_network,
    preprocessing,
    svm,
    tree,
)
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

pytestmark = pytest.mark.filterwarnings("ignore")

X, UNSEEN = normal(120, 6), normal(45, 6)
SIGNAL = X[:, 0] + X[:, 1] * X[:, 2]
TARGETS = {
    "binary": (SIGNAL > 0) * 4 + 3,
    "strings": np.array(["low", "middle", "high"])[np.digitize(SIGNAL, [-0.5, 0.5])],
}


def assert_same_answers(model, feed, atol=1e-5):
    expected = by_onnxruntime(model, feed)
    for excluded in ([], ["aicore"]):
        for found, wanted in zip(by_mortise(model, feed, exclude=excluded), expected, strict=True):
            if isinstance(wanted, list):
                assert found == [pytest.approx(row, abs=atol) for row in wanted]
            elif wanted.dtype.kind == "f":
                np.testing.assert_allclose(found, wanted, rtol=1e-5, atol=atol, strict=True)
            else:
                np.testing.assert_array_equal(found, wanted, strict=True)


def seeded(estimator):
    return clone(estimator).set_params(**{name: 0 for name in estimator.get_params() if name.endswith("random_state")})


def check_estimator(estimator, y=None, x=X, unseen=UNSEEN, **options):
    assert_same_answers(to_onnx(seeded(estimator).fit(x, y), x[:1], **options), {"X": unseen})


def name_of(estimator):
    return "".join(str(estimator).split())[:48]


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    "estimator",
    [
        tree.DecisionTreeClassifier(),
        ensemble.RandomForestClassifier(10),
        ensemble.ExtraTreesClassifier(10, max_depth=5),
        ensemble.GradientBoostingClassifier(n_estimators=10),
        ensemble.AdaBoostClassifier(n_estimators=4),
        ensemble.BaggingClassifier(n_estimators=3),
        ensemble.VotingClassifier(
            [("a", naive_bayes.GaussianNB()), ("b", tree.DecisionTreeClassifier())],
            voting="soft",
            flatten_transform=False,
        ),
        linear_model.LogisticRegression(),
        linear_model.RidgeClassifier(),
        linear_model.SGDClassifier(loss="log_loss", alpha=0.1),
        svm.LinearSVC(),
        svm.SVC(),
        svm.SVC(probability=True),
        svm.NuSVC(kernel="poly", probability=True),
        neighbors.KNeighborsClassifier(),
        naive_bayes.GaussianNB(),
        naive_bayes.BernoulliNB(),
        neural_network.MLPClassifier((8,), max_iter=20),
        calibration.CalibratedClassifierCV(svm.LinearSVC(), cv=2),
        multiclass.OneVsRestClassifier(linear_model.LogisticRegression()),
    ],
    ids=name_of,
)
def test_classifiers(estimator, target):
    check_estimator(estimator, TARGETS[target])


@pytest.mark.parametrize(
    "estimator",
    [
        ensemble.RandomForestRegressor(10),
        ensemble.GradientBoostingRegressor(n_estimators=10),
        ensemble.AdaBoostRegressor(n_estimators=4),
        linear_model.LinearRegression(),
        linear_model.BayesianRidge(),
        svm.SVR(),
        svm.LinearSVR(),
        svm.OneClassSVM(),
        neighbors.KNeighborsRegressor(weights="distance"),
        neighbors.LocalOutlierFactor(novelty=True),
        neural_network.MLPRegressor(hidden_layer_sizes=(8,), max_iter=20),
        gaussian_process.GaussianProcessRegressor(alpha=0.1),
        cluster.KMeans(3),
        mixture.GaussianMixture(2),
        decomposition.PCA(3),
        feature_selection.SelectKBest(feature_selection.f_regression, k=2),
        preprocessing.Binarizer(),
        preprocessing.KBinsDiscretizer(3, encode="onehot-dense"),
        preprocessing.MinMaxScaler(),
        preprocessing.Normalizer("max"),
        preprocessing.PolynomialFeatures(),
        preprocessing.PowerTransformer(),
        preprocessing.RobustScaler(),
    ],
    ids=name_of,
)
def test_regressors_and_transformers(estimator):
    check_estimator(estimator, SIGNAL)


def test_isolation_forest():
    # The converter fails on this one unless it is told the opset.
    check_estimator(ensemble.IsolationForest(n_estimators=3), target_opset={"": 21, "ai.onnx.ml": 3})


def test_distances_by_cdist():
    check_estimator(neighbors.KNeighborsRegressor(), SIGNAL, options={"optim": "cdist"})


def with_gaps(x):
    return np.where(normal(*x.shape, seed=1) > 1, np.float32(np.nan), x)


@pytest.mark.parametrize("target", [*TARGETS, "regression"])
def test_histogram_boosting_with_missing_values(target):
    kind = ensemble.HistGradientBoostingClassifier if target in TARGETS else ensemble.HistGradientBoostingRegressor
    check_estimator(kind(max_iter=8, min_samples_leaf=5), TARGETS.get(target, SIGNAL), with_gaps(X), with_gaps(UNSEEN))


@pytest.mark.parametrize("final", [ensemble.RandomForestClassifier(10), linear_model.LogisticRegression()], ids=name_of)
def test_table_of_numbers_and_strings(final):
    def table(x, cities):
        city = np.array(cities, object)[np.digitize(x[:, 2:3], [-0.5, 0, 0.5])]
        return {"numbers": with_gaps(x[:, :2]), "city": city, "size": np.where(x[:, 3:4] > 0, "S", "L").astype(object)}

    columns = compose.make_column_transformer(
        (make_pipeline(impute.SimpleImputer(strategy="median"), preprocessing.StandardScaler()), [0, 1]),
        (preprocessing.OneHotEncoder(handle_unknown="ignore"), [2]),
        (preprocessing.OrdinalEncoder(), [3]),
    )
    known = table(X, ["Oslo", "Lima", "Köln", "Pune"])
    fitted = make_pipeline(columns, seeded(final)).fit(np.hstack(list(known.values())), TARGETS["strings"])
    types = [
        ("numbers", FloatTensorType([None, 2])),
        *[(name, StringTensorType([None, 1])) for name in ("city", "size")],
    ]
    assert_same_answers(convert_sklearn(fitted, initial_types=types), table(UNSEEN, ["Oslo", "Bern", "Köln", "Pune"]))


TEXTS = np.array(
    ["The first document.", "This one is the second, of two", "And a third!", "Is this the first?"], object
)


@pytest.mark.parametrize(
    "vectorizer",
    [
        feature_extraction.text.TfidfVectorizer(),
        feature_extraction.text.TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
        feature_extraction.text.CountVectorizer(),
    ],
    ids=name_of,
)
def test_text(vectorizer):
    fitted = make_pipeline(vectorizer, naive_bayes.MultinomialNB()).fit(TEXTS, ["a", "b", "b", "a"])
    # The locale that the converter otherwise asks for is not on every machine.
    options = {id(vectorizer): {"locale": "C"}}
    model = convert_sklearn(fitted, initial_types=[("X", StringTensorType([None, 1]))], options=options)
    assert_same_answers(
        model, {"X": np.array([["the FIRST of a third"], ["nothing known"], ["this second one"]], object)}
    )


def test_hashed_features():
    words = np.array([["a", "b"], ["été", "a"], ["a longer word", "c"]], object)
    hasher = feature_extraction.FeatureHasher(8, input_type="string", dtype=np.float32).fit(words)
    assert_same_answers(convert_sklearn(hasher, initial_types=[("X", StringTensorType([None, 2]))]), {"X": words})


def test_dictionaries():
    rows = [{name: float(value) for name, value in zip("abcdef", row, strict=True) if value > -0.5} for row in X]
    fitted = make_pipeline(feature_extraction.DictVectorizer(), linear_model.LogisticRegression())
    fitted.fit(rows, TARGETS["strings"])
    model = convert_sklearn(fitted, initial_types=[("X", DictionaryType(StringTensorType([1]), FloatTensorType([1])))])
    assert_same_answers(model, {"X": {"c": 0.5, "unknown": 3.0, "a": -1.25}})


BOOSTED = {"binary": SIGNAL > 0, "multiclass": np.digitize(SIGNAL, [-0.5, 0.5]), "regression": SIGNAL}


@pytest.mark.parametrize("task", BOOSTED)
def test_xgboost(task):
    kind = xgboost.XGBRegressor if task == "regression" else xgboost.XGBClassifier
    fitted = kind(n_estimators=12, max_depth=4, n_jobs=1).fit(with_gaps(X), BOOSTED[task] * 1)
    model = onnxmltools.convert_xgboost(fitted, initial_types=[("X", BoosterInput([None, 6]))])
    assert_same_answers(model, {"X": with_gaps(UNSEEN)})


@pytest.mark.parametrize("task", BOOSTED)
@pytest.mark.parametrize("has_categories", [False, True])
def test_lightgbm(task, has_categories):
    def prepared(x):
        return with_gaps(np.hstack([np.floor(x[:, :1] * 3) % 11, x[:, 1:]]) if has_categories else x)

    kind = lightgbm.LGBMRegressor if task == "regression" else lightgbm.LGBMClassifier
    booster = kind(n_estimators=12, min_child_samples=3, min_data_per_group=3, cat_smooth=1, n_jobs=1, verbose=-1)
    booster.fit(prepared(X), BOOSTED[task] * 1, categorical_feature=[0] if has_categories else "auto")
    model = onnxmltools.convert_lightgbm(booster, initial_types=[("X", BoosterInput([None, 6]))])
    assert (b"BRANCH_EQ" in model.SerializeToString()) == has_categories
    assert_same_answers(model, {"X": prepared(UNSEEN)})
