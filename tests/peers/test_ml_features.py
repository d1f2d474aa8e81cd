"""The operators of ai.onnx.ml that prepare features or handle maps, and those of com.microsoft that go with them."""

import numpy as np
import pytest
from classical import ml_model, rows_of, tensor
from judged import assert_matches, by_mortise, by_onnxruntime, normal, one_node, without_ranks
from onnx import helper

NUMBERS = [np.float32, np.float64, np.int64, np.int32]
WORDS = np.array(["", "a", "é", "a longer one than eight bytes", "A", "b"], object)


def check(op_type, *inputs, version=3, domain="ai.onnx.ml", tolerance=1e-6, **node):
    """With fixed shapes, and with unknown ranks."""
    model, feed = one_node(op_type, inputs, domain=domain, opsets={"ai.onnx.ml": version}, **node)
    assert_matches(model, feed, atol=tolerance)
    assert_matches(without_ranks(model), feed, atol=tolerance)


def small(dtype, *shape):
    """Six different values."""
    picks = np.random.default_rng(shape).integers(0, 6, shape)
    return WORDS[picks] if dtype is object else (picks - 2).astype(dtype)


@pytest.mark.parametrize("dtype", [*NUMBERS, object])
@pytest.mark.parametrize("shape", [(7,), (3, 7), (2, 3, 7)])
@pytest.mark.parametrize("indices", [4, [6, 0, 0], [[1, 2], [5, 3]]])
def test_array_feature_extractor(dtype, shape, indices):
    check("ArrayFeatureExtractor", small(dtype, *shape), np.int64(indices))


@pytest.mark.parametrize("threshold", [{}, {"threshold": 1.0}, {"threshold": -0.5}])
def test_binarizer(threshold):
    check("Binarizer", small(np.float32, 5, 7), **threshold)


@pytest.mark.parametrize("dtype", NUMBERS)
@pytest.mark.parametrize(("shape", "count"), [((5, 3), 3), ((5, 3), 1), ((3,), 3)])
def test_scaler(dtype, shape, count):
    check("Scaler", small(dtype, *shape), offset=normal(count).tolist(), scale=normal(count, seed=1).tolist())


@pytest.mark.parametrize("dtype", NUMBERS)
@pytest.mark.parametrize("norm", ["MAX", "L1", "L2"])
def test_normalizer(dtype, norm):
    x = np.vstack([small(dtype, 9, 3), np.array([[0, 0, 0], [-1, -2, -4], [0, -1, -2]], dtype)])
    check("Normalizer", x, norm=norm)
    check("Normalizer", x[0], norm=norm)
    check("Normalizer", np.float32([[np.nan, 1, 2]]), norm=norm)


@pytest.mark.parametrize("count", [1, 4])
def test_imputer(count):
    x = small(np.float32, 9, 4)
    x[::2, 1::2] = np.nan
    for replaced in ({}, {"replaced_value_float": np.nan}, {"replaced_value_float": 2.0}):
        check("Imputer", x, imputed_value_floats=normal(count).tolist(), **replaced)
    large = 2**60
    x = small(np.int64, 9, 4) + large
    check("Imputer", x, imputed_value_int64s=[5, 6, 7, 8][:count], replaced_value_int64=large + 1)


@pytest.mark.parametrize("dtype", NUMBERS)
def test_feature_vectorizer(dtype):
    check("FeatureVectorizer", small(dtype, 3, 4), small(dtype, 3, 2, 2), small(dtype, 3, 1), inputdimensions=[4, 3, 2])
    check("FeatureVectorizer", small(dtype, 4), inputdimensions=[4])


def test_one_hot_encoder():
    check("OneHotEncoder", small(object, 5, 4), cats_strings=list(WORDS[3::-1]))
    check("OneHotEncoder", small(object, 9), cats_strings=list(WORDS), zeros=0)
    check("OneHotEncoder", small(np.int64, 5, 4), cats_int64s=[3, -1, 0, 3])
    for dtype in (np.float32, np.float64):
        check("OneHotEncoder", np.array([1.5, np.nan, -0.5, 7, -1, 1e30], dtype), cats_int64s=[1, 0, -1])


@pytest.mark.parametrize("dtype", [object, np.int64])
@pytest.mark.parametrize("defaults", [{}, {"default_int64": 42, "default_string": "none"}])
def test_two_way_mappers(dtype, defaults):
    x = small(dtype, 5, 4)
    check("CategoryMapper", x, cats_strings=list(WORDS[:4]), cats_int64s=[2, -1, 0, 2], **defaults)
    check("LabelEncoder", x, version=1, classes_strings=list(WORDS[1:4]), **defaults)


LISTS = {
    object: ("strings", "string", "other"),
    np.int64: ("int64s", "int64", 42),
    np.float32: ("floats", "float", 0.5),
}


@pytest.mark.parametrize("version", [2, 4])
@pytest.mark.parametrize("keys", LISTS)
@pytest.mark.parametrize("values", LISTS)
@pytest.mark.parametrize("has_default", [False, True])
def test_label_encoder(version, keys, values, has_default):
    x = small(keys, 5, 4)
    node = {
        f"keys_{LISTS[keys][0]}": np.unique(x)[1:5].tolist(),
        f"values_{LISTS[values][0]}": small(values, 4).tolist(),
    }
    check(
        "LabelEncoder",
        x,
        version=version,
        **node,
        **({f"default_{LISTS[values][1]}": LISTS[values][2]} if has_default else {}),
    )


@pytest.mark.parametrize(("values", "default"), [(np.float64, 1e-300), (np.int64, 2**62), (object, "other")])
def test_label_encoder_with_tensors(values, default):
    node = {"keys_tensor": tensor([np.nan, 0.0, 0.1, np.inf], np.float64), "default_tensor": tensor([default], values)}
    x = np.array([-0.0, 0.1, np.float32(0.1), -np.nan, np.inf, -np.inf])
    check("LabelEncoder", x, version=4, values_tensor=tensor(small(values, 4), values), **node)


def map_of(key, value):
    key, value = (helper.np_dtype_to_tensor_dtype(np.dtype(dtype)) for dtype in (key, value))
    return helper.make_map_type_proto(key, helper.make_tensor_type_proto(value, []))


@pytest.mark.parametrize("cast_to", ["TO_FLOAT", "TO_INT64", "TO_STRING"])
@pytest.mark.parametrize("form", [{}, {"map_form": "SPARSE", "max_map": 6}])
def test_cast_map(cast_to, form):
    model = ml_model("CastMap", map_of(np.int64, np.float32), cast_to=cast_to, **form)
    assert_matches(model, {"x": {4: 2.75, 9: -1.5, 1: 1e6}})


@pytest.mark.parametrize(("key", "keys"), [(object, list(WORDS)), (np.int64, [5, -3, 2**40, 0, 1, 8])])
def test_dict_vectorizer(key, keys):
    vocabulary = {"string_vocabulary" if key is object else "int64_vocabulary": keys[:4]}
    model = ml_model("DictVectorizer", map_of(key, np.float32), **vocabulary)
    assert_matches(model, {"x": dict(zip(keys[:1:-1], normal(4).tolist(), strict=True))})


@pytest.mark.parametrize(
    ("op_type", "node", "value", "x", "expected"),
    [
        ("CastMap", {"cast_to": "TO_FLOAT"}, object, {4: "2.75", 1: " +30"}, [30, 2.75]),
        ("CastMap", {"cast_to": "TO_INT64"}, object, {4: "2.75", 1: str(2**62 + 1)}, [2**62 + 1, 2]),
        ("CastMap", {"cast_to": "TO_STRING"}, object, {4: "a", 1: "b"}, ["b", "a"]),
        ("CastMap", {}, np.float32, {}, []),
        ("DictVectorizer", {"int64_vocabulary": [4, 2]}, object, {4: "a", 1: "b"}, ["a", ""]),
        ("DictVectorizer", {"int64_vocabulary": [4, 2]}, np.float64, {2: 0.1}, [0, 0.1]),
        ("DictVectorizer", {"int64_vocabulary": [4, 2]}, np.float32, {}, [0, 0]),
    ],
)
def test_maps_that_onnxruntime_cannot_be_fed(op_type, node, value, x, expected):
    (y,) = by_mortise(ml_model(op_type, map_of(np.int64, value), **node), {"x": x})
    assert y.tolist() == [expected]


@pytest.mark.parametrize("labels", [{"classlabels_int64s": [7, -3, 0]}, {"classlabels_strings": ["b", "", "é"]}])
@pytest.mark.parametrize("shape", [(5, 3), (0, 3), (3,)])
def test_zip_map(labels, shape):
    model, feed = without_ranks(ml_model("ZipMap", rows_of(), **labels)), {"x": normal(*shape)}
    assert by_mortise(model, feed) == by_onnxruntime(model, feed)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("metric", ["sqeuclidean", "euclidean"])
def test_cdist(dtype, metric):
    check("CDist", normal(5, 7, dtype=dtype), normal(9, 7, dtype=dtype), domain="com.microsoft", metric=metric)


@pytest.mark.parametrize("dtype", [*NUMBERS, np.uint32, np.uint64, object])
@pytest.mark.parametrize("node", [{}, {"positive": 0, "seed": 42}, {"seed": -1}])
def test_murmur_hash(dtype, node):
    x = small(dtype, 5, 4) if dtype is object else abs(normal(5, 4) * 1e6).astype(dtype)
    check("MurmurHash3", x, domain="com.microsoft", **node)


@pytest.mark.parametrize("mark", [0, 1])
@pytest.mark.parametrize(
    ("rule", "least"),
    [
        ({"tokenexp": "[a-zé]+"}, 1),
        ({"tokenexp": r"\b\w\w+\b|a|ab"}, 3),
        ({"tokenexp": "."}, 1),
        ({"tokenexp": "x"}, 1),
        ({"separators": [""]}, 1),
        ({"separators": [" ", r"\.+", ","]}, 1),
        ({"separators": [r"\s+"]}, 4),
    ],
)
def test_tokenizer(mark, rule, least):
    x = np.array([["The café is open...  Come in,  all", ""], ["été\nab abc", " ., "]], object)
    for texts in (x, x[:, 0]):
        check("Tokenizer", texts, domain="com.microsoft", mark=mark, mincharnum=least, pad_value="#", **rule)


@pytest.mark.parametrize("mode", ["TF", "IDF", "TFIDF"])
@pytest.mark.parametrize(("shortest", "longest", "skipped"), [(1, 1, 0), (1, 3, 0), (2, 3, 2), (3, 3, 1), (1, 2, 50)])
@pytest.mark.parametrize("dtype", [np.int32, object])
def test_n_grams(mode, shortest, longest, skipped, dtype):
    rng = np.random.default_rng(0)
    grams = [rng.permutation(np.indices([4] * n).reshape(n, -1).T)[: 3 * n] for n in (1, 2, 3)]
    pool, x = np.concatenate([each.ravel() for each in grams]), rng.integers(0, 5, (3, 40))
    node = {"pool_int64s": pool.tolist()} if dtype == np.int32 else {"pool_strings": pool.astype(str).tolist()}
    node |= {"ngram_counts": [0, 3, 15], "ngram_indexes": list(range(18)), "weights": rng.random(18).tolist()}
    node |= {"min_gram_length": shortest, "max_gram_length": longest, "max_skip_count": skipped, "mode": mode}
    x = x.astype(np.int32) if dtype == np.int32 else x.astype(str).astype(object)
    assert_matches(*one_node("TfIdfVectorizer", [x], domain="", is_open=True, **node))
