"""An SVM on a page's words, whose margins add to the network's kinds. They err on other pages."""

import numpy as np
import polars as pl
import torch
from scipy import sparse
from sklearn.svm import LinearSVC
from torch import Tensor

from recipes.pages.network import REPEAT_POWER
from recipes.pages.rows import KINDS
from sitekind.training.batches import indices
from sitekind.training.words import FIRST_WORD


def kind_weights(words: Tensor, kinds: pl.Series, english: Tensor) -> tuple[Tensor, Tensor]:
    """For each word its squared rarity and then its weights, and the SVM's biases.

    `words` has a line for each page. A word counts as its English translation.
    """
    pages, places = (words >= FIRST_WORD).nonzero().T
    ones = np.ones(len(pages), np.float32)
    uses = sparse.csr_matrix(
        (ones, (pages, english[words[pages, places]])), (len(words), len(english))
    )
    having = uses.getnnz(0)
    rarity = (np.log((1 + len(words)) / (1 + having)) + 1) * (having > 1)
    shares = uses.power(1 + REPEAT_POWER)
    features = shares.multiply(rarity).multiply((shares @ rarity**2 + 1)[:, None] ** -0.5)
    svm = LinearSVC(C=0.7, class_weight="balanced", random_state=0)
    svm.fit(features.tocsr(), indices(kinds, KINDS).numpy())
    table = np.column_stack([rarity**2, svm.coef_.T * rarity[:, None]])
    return torch.from_numpy(table).float()[english], torch.from_numpy(svm.intercept_).float()
