// The words of a GPU's random stream. `kernels/draws.py` explains the hash.

typedef unsigned long long Word;

KERNEL hashed_words(Word* out, Word start, Long size) {
    FOR_EACH(i, size) {
        Word word = start + i * 0x9E3779B97F4A7C15ull;
        word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9ull;
        word = (word ^ word >> 27) * 0x94D049BB133111EBull;
        out[i] = word ^ word >> 31;
    }
}
