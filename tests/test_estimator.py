import numpy as np
import pandas as pd
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.preprocessing import MultiLabelBinarizer

from sitekind.estimator import TextClassifier


def test_it_works_in_cross_validation(notes):
    table = notes(400)
    texts, kinds = table["text"].to_list(), table["kind"].to_list()
    assert cross_val_score(TextClassifier(), texts, kinds, cv=3).min() > 0.95
    losses = cross_val_score(
        TextClassifier("ngram"), np.array(texts), kinds, cv=2, scoring="neg_log_loss"
    )
    assert losses.min() > -0.3


def test_classes_keep_their_type_and_order(notes):
    table = notes(400)
    numbers = table["kind"].replace_strict({"food": 10, "pets": 2, "cars": 33}).to_numpy()
    estimator = TextClassifier("ngram").fit(pd.Series(table["text"].to_list()), numbers)
    assert estimator.predict(["soup", "kitten"]).tolist() == [10, 2]
    np.testing.assert_allclose(
        estimator.predict_proba(["soup", ""]), [[0, 1, 0], [1 / 3] * 3], atol=0.05
    )


def test_it_takes_a_table_in_a_grid_search(notes):
    frame = pd.DataFrame(notes(400).to_dicts())
    grid = {"text": ["author", "text"]}
    search = GridSearchCV(TextClassifier("ngram"), grid, cv=2).fit(
        frame.drop(columns="kind"), frame["kind"]
    )
    assert search.best_params_ == {"text": "text"}


def test_a_matrix_of_tags_is_learned(notes):
    table = notes(800)
    matrix = MultiLabelBinarizer().fit_transform(table["about"].to_list())
    scores = cross_val_score(
        TextClassifier("ngram"), table["both"].to_list(), matrix, cv=2, scoring="f1_micro"
    )
    assert scores.min() > 0.95
