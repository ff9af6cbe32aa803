"""What people call the columns of a labelled file."""

from __future__ import annotations

import re
import unicodedata

__all__ = ["LABEL_NAMES", "TEXT_NAMES", "is_header", "plain", "positions_of"]

# Each is in order of rank: a name of the first group beats any of the second.
TEXT_NAMES = (
    "text texts",
    "sentence query utterance review comment message document content body tweet question input prompt description "
    "phrase headline title texte texto 텍스트 문장 리뷰 내용 テキスト 本文 文章 文本",
)
LABEL_NAMES = (
    "label labels",
    "class category intent target sentiment tag topic type emotion polarity rating stars output y "
    "kategorie catégorie categoría etiqueta 레이블 라벨 분류 감정 ラベル カテゴリ 分類 标签",
)


def plain(name: str) -> str:
    """A name without its case, padding and punctuation: `Review_Text` and ` review text:` are the same."""
    return " ".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name).casefold())) or name.strip()


def positions_of(ranks: tuple[str, ...], cells: list[str]) -> list[int]:
    """The cells with a name of the best rank that occurs. A nested JSON key, `data.text`, goes by its last part."""
    names = [plain(cell.rpartition(".")[2]) if len(cell) < 100 else "" for cell in cells]
    for rank in map(str.split, ranks):
        if found := [position for position, name in enumerate(names) if name in rank]:
            return found
    return []


def is_header(cells: list[str]) -> bool:
    """Whether a row names both a text and a label."""
    return bool(positions_of(TEXT_NAMES, cells) and positions_of(LABEL_NAMES, cells))
