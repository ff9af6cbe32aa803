// Optimizer steps. Each element is read once and written once, where the references make up to a dozen passes.

// Without decay, an infinite parameter must not make the gradient NaN.
__device__ T decayed(T param, T grad, T decay) { return decay ? grad + decay * param : grad; }

KERNEL sgd_step(T* param, const T* grad, T lr, T decay, Long size) {
    FOR_EACH(i, size) param[i] -= lr * decayed(param[i], grad[i], decay);
}

KERNEL momentum_step(T* param, const T* grad, T* velocity, T lr, T decay, T momentum, T gain, bool nesterov,
                     Long size) {
    FOR_EACH(i, size) {
        T g = decayed(param[i], grad[i], decay);
        T v = velocity[i] = momentum * velocity[i] + gain * g;
        param[i] -= lr * (nesterov ? momentum * v + g : v);
    }
}

KERNEL scaled_step(T* param, const T* grad, T* square, T lr, T decay, T keep, T gain, T eps, Long size) {
    FOR_EACH(i, size) {
        T g = decayed(param[i], grad[i], decay);
        T s = square[i] = keep * square[i] + gain * g * g;
        param[i] -= lr * (g / (sqrt(s) + eps));
    }
}

KERNEL adagrad_rows_step(T* param, const Long* rows, const T* grad, T* squares, T lr, T eps, Long width, Long size) {
    FOR_EACH(i, size) {
        Long place = rows[i / width] * width + i % width;
        T s = squares[place] += grad[i] * grad[i];
        param[place] -= lr * (grad[i] / (sqrt(s) + eps));
    }
}

// The gains are 1 - beta. They are worked out on the host, because 1 - 0.999 has only four good digits in float32.
KERNEL adam_step(T* param, const T* grad, T* mean, T* square, T* peak, T lr, T decay, T shrink, T gain1, T beta2,
                 T gain2, T eps, Long size) {
    FOR_EACH(i, size) {
        T g = decayed(param[i], grad[i], decay);
        T m = mean[i] += gain1 * (g - mean[i]);
        T s = square[i] = beta2 * square[i] + gain2 * g * g;
        if (peak) s = peak[i] = larger(peak[i], s);
        param[i] = shrink * param[i] - lr * (m / (sqrt(s) + eps));
    }
}
