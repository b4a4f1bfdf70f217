"""Fitting scikit-learn's classifiers."""

import warnings
from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.neural_network import MLPClassifier
from threadpoolctl import ThreadpoolController

from courtscribe.anomaly.learning.model import Classifier, Layer

_THREAD_CONTROLLER = ThreadpoolController()


def fit_classifier(
    classifier_type: str, feature_matrix: sparse.csr_matrix, labels: Sequence[str]
) -> Classifier:
    classes = sorted(set(labels))
    if len(classes) == 1:
        return Classifier(classes, [(np.zeros((feature_matrix.shape[1], 1)), np.zeros(1))])
    # For speed, fit only the columns that are non-zero in some labelled text.
    active_columns = np.union1d(feature_matrix.indices, [0])
    with warnings.catch_warnings(), _THREAD_CONTROLLER.limit(limits=1):
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")
        layers = _fit_layers(classifier_type, feature_matrix[:, active_columns], labels)
    weights, biases = layers[-1]
    if len(biases) == 1:
        layers[-1] = (np.pad(weights, ((0, 0), (1, 0))), np.pad(biases, (1, 0)))
    full_weights = np.zeros((feature_matrix.shape[1], layers[0][0].shape[1]))
    full_weights[active_columns] = layers[0][0]
    return Classifier(classes, [(full_weights, layers[0][1]), *layers[1:]])


def _fit_layers(
    classifier_type: str, feature_matrix: sparse.csr_matrix, labels: Sequence[str]
) -> list[Layer]:
    if classifier_type == "naive-bayes":
        bayes = MultinomialNB(alpha=0.03).fit(feature_matrix, labels)
        return [(bayes.feature_log_prob_.T, bayes.class_log_prior_)]
    if classifier_type == "perceptron":
        network = MLPClassifier((32,), learning_rate_init=0.02, max_iter=30, random_state=0)
        network.fit(feature_matrix, labels)
        return list(zip(network.coefs_, network.intercepts_, strict=True))
    regression = LogisticRegression(alpha=1 / 30, class_weight="balanced").fit(
        feature_matrix, labels
    )
    return [(regression.coef_.T, regression.intercept_)]
