// Normalization of an (outer, groups, inner) block. The threads of one CUDA block take a team: the `pooled`
// neighbouring groups that share their statistics.

#define FOR_EACH_GROUP(group, team) for (Long group = team * pooled; group < (team + 1) * pooled; group++)

// Where the i-th of a group's outer * inner elements lies, and its entry in the weight and the bias.
#define PLACE(group, i) ((i / inner * groups + group) * inner + i % inner)
#define ENTRY(group, i) (per_group ? group : i % inner)

KERNEL normalize(const T* x, const T* weight, const T* bias, T* out, T* means, T* variances, T* inverse_stds,
                 Long outer, Long groups, Long inner, T eps, bool per_group, bool centre, Long pooled) {
    Long length = outer * inner;
    FOR_EACH_ROW(team, groups / pooled) {
        double sum = 0, squares = 0;  // a large batch would wear out a float's digits
        if (centre) FOR_EACH_GROUP(group, team) FOR_EACH_IN_ROW(i, length) sum += x[PLACE(group, i)];
        T mean = row_sum(sum) / (length * pooled);
        FOR_EACH_GROUP(group, team) FOR_EACH_IN_ROW(i, length) {
            T deviation = x[PLACE(group, i)] - mean;
            squares += deviation * deviation;
        }
        T variance = row_sum(squares) / (length * pooled);
        T inverse_std = 1 / sqrt(variance + eps);
        FOR_EACH_GROUP(group, team) {
            FOR_EACH_IN_ROW(i, length) {
                T y = (x[PLACE(group, i)] - mean) * inverse_std;
                if (weight) y *= weight[ENTRY(group, i)];
                out[PLACE(group, i)] = bias ? y + bias[ENTRY(group, i)] : y;
            }
            if (threadIdx.x == 0) means[group] = mean, variances[group] = variance, inverse_stds[group] = inverse_std;
        }
    }
}

// If `per_group`, this finishes the gradients of the weight and the bias. If not, their sums run across the teams,
// so it leaves the terms of the first in `for_weight`, which is then as large as `x`. `for_input` may be null.
KERNEL normalize_gradients(const T* grad, const T* x, const T* means, const T* inverse_stds, const T* weight,
                           T* for_input, T* for_weight, T* for_bias, Long outer, Long groups, Long inner,
                           bool per_group, bool centre, Long pooled) {
    Long length = outer * inner;
    FOR_EACH_ROW(team, groups / pooled) {
        T mean = means ? means[team * pooled] : 0, inverse_std = inverse_stds[team * pooled];
        double levels = 0, slopes = 0;
        FOR_EACH_GROUP(group, team) {
            double sum = 0, dot = 0;
            FOR_EACH_IN_ROW(i, length) {
                Long place = PLACE(group, i);
                T g = grad[place], product = g * (x[place] - mean) * inverse_std;
                T factor = weight ? weight[ENTRY(group, i)] : 1;
                sum += g, dot += product, levels += g * factor, slopes += product * factor;
                if (!per_group) for_weight[place] = product;
            }
            if (per_group) {
                sum = row_sum(sum), dot = row_sum(dot);
                if (threadIdx.x == 0) for_weight[group] = dot, for_bias[group] = sum;
            }
        }
        if (!for_input) continue;
        T level = centre ? row_sum(levels) / (length * pooled) : 0;
        T slope = row_sum(slopes) / (length * pooled);
        FOR_EACH_GROUP(group, team) FOR_EACH_IN_ROW(i, length) {
            Long place = PLACE(group, i);
            T g = weight ? grad[place] * weight[ENTRY(group, i)] : grad[place];
            for_input[place] = (g - level - (x[place] - mean) * inverse_std * slope) * inverse_std;
        }
    }
}
