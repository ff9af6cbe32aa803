from . import Row


def scaled(name, shapes, **scales):
    return Row(f"{name} {scales}", shapes, lambda t, *xs: getattr(t, name)(*xs, **scales))


def in_place(name, shapes):
    return Row(name, shapes, lambda t, x, *xs: getattr(x.clone(), name)(*xs, beta=2), named=False)


def einsum(equation, shapes):
    return Row(f"einsum {equation}", shapes, lambda t, *xs: t.einsum(equation, *xs), named=False)


SUMS = {"addmm": "ac,ab,bc", "addmv": "a,ab,b", "baddbmm": "abd,abc,acd", "addbmm": "bd,abc,acd", "addr": "ab,a,b"}

ROWS = [
    *(Row(f"matmul {shapes}", shapes, complex=True) for shapes in ("ab,bc", "a,a", "ab,b", "a,ab", "a1bc,dcb")),
    *(Row(f"matmul {shapes}", shapes, named=False) for shapes in ("abc,cd", "abc,c", "b,abc", "bc,acd", "a1,1b")),
    Row("mm", "ab,bc"),
    Row("bmm", "abc,acd"),
    Row("mv", "ab,b"),
    Row("dot", "b,b", complex=True),
    Row("vdot", "b,b", complex=True),
    Row("outer", "a,b"),
    Row("ger", "a,b"),
    Row("inner", "ab,cdb"),
    Row("kron", "ab,bca", lambda t, x, y: t.kron(x.contiguous(), y.contiguous())),
    Row("cross", "ab,1b", lambda t, x, y: t.cross(x, y, dim=1), complex=True),
    *(Row(name, shapes) for name, shapes in SUMS.items()),
    *(in_place(f"{name}_", shapes) for name, shapes in SUMS.items()),
    scaled("addmm", "c,ab,bc", beta=2, alpha=3),
    scaled("addmm", "ac,ab,bc", beta=0),
    Row("tensordot", "abc,bcd"),
    Row("tensordot lists", "abc,cda", lambda t, x, y: t.tensordot(x, y, ([0, -1], [2, 0]))),
    einsum("ij,jk->ik", "ab,bc"),
    einsum("ij,jk", "a1,bc"),
    einsum("ji", "ab"),
    einsum("ii", "bb"),
    einsum("iji->ij", "aba"),
    einsum("iij,j->", "aab,b"),
    einsum("ijk,l->lj", "abc,d"),
    einsum("...qd, ...kd -> ...qk", "a1bc,dec"),
    einsum("i...,i...->i", "ab,ab"),
    einsum("bn,anm,bm->ba", "ab,cbd,ad"),
    Row("einsum sublists", "ab,bc", lambda t, x, y: t.einsum(x, [..., 1], y, [1, 30], [30, ...]), named=False),
]
