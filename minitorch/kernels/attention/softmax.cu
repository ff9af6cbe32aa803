// Softmax along rows. The threads of one block share a row.

KERNEL softmax(const T* scores, T* out, bool logarithm, Long rows, Long length) {
    FOR_EACH_ROW(row, rows) {
        const T* x = scores + row * length;
        T peak = -INFINITE, sum = 0;
        FOR_EACH_IN_ROW(i, length) peak = larger(peak, x[i]);
        peak = row_max(peak);
        FOR_EACH_IN_ROW(i, length) sum += exp(x[i] - peak);
        sum = row_sum(sum);
        FOR_EACH_IN_ROW(i, length) out[row * length + i] = logarithm ? x[i] - peak - log(sum) : exp(x[i] - peak) / sum;
    }
}

KERNEL softmax_gradient(const T* grad, const T* probabilities, T* out, Long rows, Long length) {
    FOR_EACH_ROW(row, rows) {
        const T *g = grad + row * length, *p = probabilities + row * length;
        T level = 0;
        FOR_EACH_IN_ROW(i, length) level += g[i] * p[i];
        level = row_sum(level);
        FOR_EACH_IN_ROW(i, length) out[row * length + i] = (g[i] - level) * p[i];
    }
}
