// Reductions over segments of rows. A thread owns one number of the result and walks its segment in order, so there
// are no atomic operations, and every run gives the same bits. Neighbouring threads read neighbouring columns.

// `rows` and `weights` may be null.
KERNEL sum_rows(const T* table, const Long* rows, const Long* splits, const T* weights, T* out, Long width, Long size) {
    FOR_EACH(i, size) {
        Long segment = i / width, column = i % width;
        double sum = 0;  // a long segment would wear out a float's digits
        for (Long k = splits[segment]; k < splits[segment + 1]; k++) {
            T value = table[(rows ? rows[k] : k) * width + column];
            sum += weights ? value * weights[k] : value;
        }
        out[i] = sum;
    }
}

// With a `sign` of 1 it finds maxima, and with -1 minima.
KERNEL extreme_rows(const T* table, const Long* splits, T* out, T sign, T if_empty, Long width, Long size) {
    FOR_EACH(i, size) {
        Long start = splits[i / width], stop = splits[i / width + 1];
        T best = -INFINITE;
        for (Long k = start; k < stop; k++) best = larger(best, sign * table[k * width + i % width]);
        out[i] = start == stop ? if_empty : sign * best;
    }
}
