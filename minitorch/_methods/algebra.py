"""The methods of linear algebra."""

from ..ops import matrix


class AlgebraMethods:
    matmul = matrix.matmul
    __matmul__ = matrix.matmul
