import numpy as np
import torch
from scipy import sparse
from sklearn.svm import LinearSVC

from sitekind.training.svm import Solver


def test_it_finds_what_liblinear_finds():
    rng = np.random.default_rng(0)
    rows = sparse.random_array((400, 60), density=0.1, rng=rng, dtype=np.float32, format="csr")
    labels = (rows @ rng.normal(size=(60, 3)) + rng.normal(0, 0.3, (400, 3))).argmax(1)
    yes = torch.eye(3)[labels]
    ours = Solver(rows.T.tocsr()).solve(yes, 1 - yes, torch.tensor(1.0))
    theirs = LinearSVC(C=0.5, fit_intercept=False, tol=1e-8).fit(rows.toarray(), labels)
    np.testing.assert_allclose(ours.numpy(), theirs.coef_.T, atol=0.1)
