"""Operations that arrange the same elements in another way."""
