"""Draw the pictures of the manual from scikit-learn's digits: python examples/draw_pictures.py DIR

The digits are by E. Alpaydin and C. Kaynak (UCI Machine Learning Repository, CC BY 4.0).
"""

import sys
from pathlib import Path

from sklearn.model_selection import train_test_split

import softspan
from softspan import datasets, plot

folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")

sets, labels = datasets.digit_sets(frames=15)
train, test, train_labels, test_labels = train_test_split(
    sets, labels, test_size=0.5, stratify=labels, random_state=0
)
model = softspan.GMSM(m=4).fit(train, train_labels)
query = test[test_labels == 3][0]
match = model.classify(query)

figures = {
    "match": plot.match(model, query, train[match.neighbor], names=("query", "best match")),
    "weights": plot.weights(query, model.m_),
}
for name, figure in figures.items():
    figure.savefig(folder / f"{name}.png", dpi=90)
