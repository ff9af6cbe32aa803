"""The bell curve in several dimensions."""

from __future__ import annotations

import copy
import math
from collections.abc import Sequence
from typing import ClassVar, Self

from .. import broadcast_shapes, cholesky_inverse, eye, linalg
from .._tensor import Tensor
from . import constraints
from .distribution import Distribution
from .utils import lazy_property

__all__ = ["MultivariateNormal"]


class MultivariateNormal(Distribution):
    """Vectors `loc + L @ z` for standard normal `z`, whose covariance is `L @ L.T`.

    Give one of the covariance, its inverse the precision, or its Cholesky factor `L` as `scale_tril`.
    """

    arg_constraints: ClassVar = {
        "loc": constraints.real_vector,
        "covariance_matrix": constraints.positive_definite,
        "precision_matrix": constraints.positive_definite,
        "scale_tril": constraints.lower_cholesky,
    }
    support = constraints.real_vector
    has_rsample = True

    def __init__(
        self,
        loc: Tensor,
        covariance_matrix: Tensor | None = None,
        precision_matrix: Tensor | None = None,
        scale_tril: Tensor | None = None,
        validate_args: bool | None = None,
    ) -> None:
        options = {
            "covariance_matrix": covariance_matrix,
            "precision_matrix": precision_matrix,
            "scale_tril": scale_tril,
        }
        given = {name: matrix for name, matrix in options.items() if matrix is not None}
        if len(given) != 1:
            raise ValueError(f"MultivariateNormal takes exactly one of {', '.join(options)}, but got {len(given)}.")
        name, matrix = given.popitem()
        if (
            not loc.ndim
            or matrix.ndim < 2
            or matrix.shape[-1] != matrix.shape[-2]
            or loc.shape[-1] not in (1, matrix.shape[-1])
        ):
            raise ValueError(
                f"MultivariateNormal needs a vector loc and a square {name} of its size, but got shapes "
                f"{tuple(loc.shape)} and {tuple(matrix.shape)}."
            )
        batch = broadcast_shapes(loc.shape[:-1], matrix.shape[:-2])
        self.loc = loc.expand(*batch, matrix.shape[-1])
        vars(self)[name] = matrix.expand(*batch, -1, -1)
        super().__init__(batch, matrix.shape[-1:], validate_args)
        if precision_matrix is not None:
            matrix = cholesky_inverse(linalg.cholesky(matrix))
        self._factor = matrix if scale_tril is not None else linalg.cholesky(matrix)  # not repeated over the batch

    @lazy_property
    def scale_tril(self) -> Tensor:
        """The covariance's Cholesky factor."""
        return self._factor.expand(*self.batch_shape, -1, -1)

    @lazy_property
    def covariance_matrix(self) -> Tensor:
        """The covariance of each two coordinates."""
        return self._factor.matmul(self._factor.mT).expand(*self.batch_shape, -1, -1)

    @lazy_property
    def precision_matrix(self) -> Tensor:
        """The inverse of the covariance."""
        return cholesky_inverse(self._factor).expand(*self.batch_shape, -1, -1)

    @property
    def mean(self) -> Tensor:
        return self.loc

    @property
    def mode(self) -> Tensor:
        return self.loc

    @property
    def variance(self) -> Tensor:
        return (self._factor**2).sum(-1).expand_as(self.loc)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self.loc + _applied(self._factor, self.loc.new_empty(self._extended_shape(sample_shape)).normal_())

    def log_prob(self, value: Tensor) -> Tensor:
        self._validate_sample(value)
        distances = _applied(self._whitening(), value - self.loc)
        return (self.event_shape[0] - (distances**2).sum(-1)) / 2 - self.entropy()

    def entropy(self) -> Tensor:
        log_volume = self._factor.diagonal(0, -2, -1).log().sum(-1)
        return (log_volume + self.event_shape[0] * math.log(2 * math.pi * math.e) / 2).expand(self.batch_shape)

    def expand(self, batch_shape: Sequence[int]) -> Self:
        whole = copy.copy(self)
        whole._factor = self.scale_tril
        expanded = Distribution.expand(whole, batch_shape)
        expanded._factor = self._factor
        return expanded

    def _whitening(self) -> Tensor:
        """The inverse of `L`, which turns a draw less `loc` back into standard normals."""
        identity = eye(self.event_shape[0], dtype=self._factor.dtype, device=self._factor.device)
        return linalg.solve_triangular(self._factor, identity, upper=False)


def _applied(matrices: Tensor, vectors: Tensor) -> Tensor:
    return vectors.unsqueeze(-2).matmul(matrices.mT).squeeze(-2)
