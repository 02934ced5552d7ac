"""SVMs on a page's words, whose margins add to the network's. The two err on other pages."""

import numpy as np
import torch
from scipy import sparse
from sklearn.svm import LinearSVC
from torch import Tensor

from recipes.pages.network import REPEAT_POWER, Margins
from sitekind.training.words import FIRST_WORD


def fit_margins(words: Tensor, others: Tensor, truth: Tensor, english: Tensor) -> Margins:
    """`words` has a line for each page, and `others` has any other features.

    A word counts as its English translation.
    """
    pages, places = (words >= FIRST_WORD).nonzero().T
    ones = np.ones(len(pages), np.float32)
    uses = sparse.csr_matrix(
        (ones, (pages, english[words[pages, places]])), (len(words), int(english.max()) + 1)
    )
    having = uses.getnnz(0)
    rarity = (np.log((1 + len(words)) / (1 + having)) + 1) * (having > 1)
    shares = uses.power(1 + REPEAT_POWER)
    features = shares.multiply(rarity).multiply((shares @ rarity**2 + 1)[:, None] ** -0.5)
    svm = LinearSVC(C=0.7, class_weight="balanced", max_iter=10_000, random_state=0)
    svm.fit(sparse.hstack([features, others.numpy()], "csr"), truth.numpy())
    of_words, of_others = np.split(svm.coef_.T, [len(rarity)])
    table = np.column_stack([rarity**2, of_words * rarity[:, None]])[english]
    return Margins(*(torch.tensor(each).float() for each in (table, of_others, svm.intercept_)))
