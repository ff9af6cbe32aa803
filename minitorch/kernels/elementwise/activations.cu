// Activations. A gated one gives its slope too, unless `slope` is null.

KERNEL relu_gradient(const T* grad, const T* activation, T* out, Long size) {
    FOR_EACH(i, size) out[i] = activation[i] <= 0 ? 0 : grad[i];
}

KERNEL gelu(const T* input, T* out, T* slope, Long size) {
    const T root_half = 0.70710678118654752, peak_density = 0.39894228040143268;
    FOR_EACH(i, size) {
        T x = input[i], gate = erfc(-x * root_half) / 2;
        out[i] = x * gate;
        if (slope) slope[i] = gate + x * peak_density * exp(x * x / -2);
    }
}

KERNEL silu(const T* input, T* out, T* slope, Long size) {
    FOR_EACH(i, size) {
        T x = input[i], gate = sigmoid(x);
        out[i] = x * gate;
        if (slope) slope[i] = gate * (1 + (1 - gate) * x);
    }
}

// The gate is sigmoid(a * (x + b * x^3)). Beyond `end` it is flat, and the cube may overflow.
KERNEL tanh_gelu(const T* input, T* out, T* slope, T a, T b, T end, Long size) {
    FOR_EACH(i, size) {
        T x = input[i], near = x > end ? end : x < -end ? -end : x;
        T gate = sigmoid(a * near * (1 + b * near * near));
        out[i] = x * gate;
        if (slope) slope[i] = gate * (1 + (1 - gate) * a * near * (1 + 3 * b * near * near));
    }
}
