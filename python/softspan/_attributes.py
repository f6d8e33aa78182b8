"""The fitted attributes, which all read the one fitted model."""

from typing import TYPE_CHECKING, Any

import numpy as np

from softspan._calibration import Calibration, as_calibration
from softspan._fitted import COLUMNS, LABEL_DTYPE, Fitted
from softspan._sets import Array


class FittedAttributes:
    _fitted: Fitted

    def __sklearn_is_fitted__(self) -> bool:
        return "_fitted" in vars(self)

    @property
    def _state(self) -> Fitted:
        try:
            return self._fitted
        except AttributeError:
            from sklearn.exceptions import NotFittedError

            name = type(self).__name__
            raise NotFittedError(f"This {name} is not fitted yet: call fit first") from None

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            """`NAME_` is the value in use for each parameter NAME."""
            fitted = vars(self).get("_fitted")
            if fitted and name.endswith("_") and name[:-1] in fitted.chosen:
                return fitted.chosen[name[:-1]]
            return object.__getattribute__(self, name)  # raises the ordinary error

    @property
    def chosen_params_(self) -> dict[str, Any]:
        """The parameters with all that `fit` chose filled in. They give the same model again."""
        return dict(self._state.chosen)

    @property
    def feature_names_in_(self) -> Array:
        """The columns of the data frames given to `fit`, if any. Later ones must have the same."""
        if self._state.columns is None:
            raise AttributeError("feature_names_in_: the training sets had no column names")
        return np.array(self._state.columns, dtype=object)

    @property
    def origin_(self) -> Array | None:
        """What `standardize` takes off each frame before `projection_`, or None."""
        origin = self._state.summary.origin
        return origin if origin.size else None

    @property
    def classes_(self) -> Array:
        """The labels, ascending."""
        return self._state.classes

    @property
    def labels_(self) -> Array:
        """The label of each training set."""
        state = self._state
        return state.classes[state.summary.set_classes]

    @property
    def n_features_in_(self) -> int:
        """Values in a frame, after image features."""
        return self._state.summary.features

    @property
    def frame_shape_(self) -> tuple[int, ...] | None:
        """Flat frames of that size fit too. None with image features, which take any size."""
        return self._state.layout.frame_shape or None

    @property
    def m_(self) -> int | None:
        """The m in use. None for PSS and PKSS."""
        return self._state.summary.m or None

    @property
    def n_dimensions_(self) -> int:
        """Of the space that sets are matched in; for PSS and PKSS, the principal directions."""
        return self._state.summary.dimensions

    @property
    def gamma_(self) -> float | None:
        """The kernel's gamma, if there is a kernel."""
        return self._state.summary.gamma or None

    @property
    def projection_(self) -> Any:
        """D up to a rotation, (features, L), or None. With a kernel its rows are landmarks."""
        return self._state.projection

    @property
    def eigenvalues_(self) -> Array:
        """CMSM, gCMSM: between-class eigenvalues, ascending.

        Empty where the projection is found without them: in gCMSM with over 300 class vectors and
        twice the features, and where CMSM whitens more class vectors than its over 256 features.
        """
        return self._state.summary.between_class.eigenvalues

    @property
    def squared_norms_(self) -> Array:
        """Of the vectors of `eigenvalues_`, whether tau cut them or not."""
        return self._state.summary.between_class.squared_norms

    @property
    def class_eigenvalues_(self) -> list[Array]:
        """CMSM, gCMSM: each class's own eigenvalues, ascending. Needs the training state.

        A large class has fewer than its vectors, since gCMSM merges those of like weight.
        """
        return [spectrum.eigenvalues for spectrum in self._state.summary.within_class]

    @property
    def class_squared_norms_(self) -> list[Array]:
        """Of the vectors of `class_eigenvalues_`, whether epsilon cut them or not."""
        return [spectrum.squared_norms for spectrum in self._state.summary.within_class]

    @property
    def filled_(self) -> bool:
        """CMSM, gCMSM: whether the class subspaces fill the space; see docs/methods.md."""
        return self._state.summary.filled

    @property
    def false_accept_rate_(self) -> float | None:
        """None until calibrated."""
        return self._state.summary.false_accept_rate

    @property
    def calibration_(self) -> Calibration | None:
        """What the threshold for strangers rests on and costs. None until there is one."""
        found = self._state.summary.calibration
        return None if found is None else as_calibration(found)

    @property
    def ids_(self) -> list[int | str]:
        """The id of each training set, for `forget_sets`. Empty without the training state."""
        return self._state.summary.ids

    @property
    def regions_(self) -> str:
        """What every image needs, since training had it: "none", "boxes", "masks" or "both"."""
        return self._state.options["regions"] or "none"

    @property
    def enrollable_(self) -> bool:
        """Whether the model has the training state that `partial_fit` and `forget` need."""
        return self._state.summary.enrollable

    @property
    def notes_(self) -> dict[str, str]:
        """The text given to `fit`, which is saved with the model."""
        notes = self._state.options["notes"]
        return {key: note for key, note in notes.items() if key not in (LABEL_DTYPE, COLUMNS)}


class HeldOutAttributes(FittedAttributes):
    """What Auto's own validation found."""

    @property
    def held_out_accuracy_(self) -> float | None:
        """An estimate for new sets like the training sets. None if too few could be held out."""
        return self._state.summary.held_out_accuracy

    @property
    def n_held_out_(self) -> int:
        """The training sets behind `held_out_accuracy_`."""
        return self._state.summary.held_out
