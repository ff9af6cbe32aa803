// The softmax of attention, on scores of shape (..., keys, queries). Neighbouring threads take neighbouring queries.

// A thread takes one query. It sees the keys up to `diagonal` past its own place.
KERNEL lower_scores(T* scores, Long diagonal, T lowest, Long keys, Long queries, Long size) {
    FOR_EACH(i, size) {
        Long query = i % queries;
        T* column = scores + i / queries * keys * queries + query;
        T best = lowest;
        for (Long key = 0; key < keys; key++) {
            if (key > diagonal + query) column[key * queries] = -INFINITE;
            best = larger(best, column[key * queries]);
        }
        for (Long key = 0; key < keys; key++) column[key * queries] -= best;
    }
}

KERNEL weigh_gradient(T* grad, const T* baseline, const T* weights, Long keys, Long queries, Long size) {
    FOR_EACH(i, size) grad[i] = (grad[i] - baseline[i / (keys * queries) * queries + i % queries]) * weights[i];
}
