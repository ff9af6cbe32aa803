from . import Row

ROWS = [
    *(Row(f"matmul {shapes}", shapes, complex=True) for shapes in ("ab,bc", "a,a", "ab,b", "a,ab", "a1bc,dcb")),
    *(Row(f"matmul {shapes}", shapes, named=False) for shapes in ("abc,cd", "abc,c", "b,abc", "bc,acd")),
]
