"""The methods that convert a tensor, or fill it with new values."""

from ..ops import convert, random


class MakingMethods:
    to = convert.to

    uniform_ = random.uniform_
    normal_ = random.normal_
