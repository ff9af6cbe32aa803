// One step of an LSTM, with a thread for each element of the state. `kernels/cells.py` gives the layouts.

KERNEL lstm_step(T* notes, const T* fed, const T* recurrent, const T* biases, T* hidden, T* memory, Long count,
                 Long size) {
    FOR_EACH(i, count * size) {
        Long sample = i / size;
        T sums[4];
        for (int gate = 0; gate < 4; gate++) {
            Long column = gate * size + i % size;
            sums[gate] = recurrent[column * count + sample] + fed[sample * 4 * size + column] +
                         (biases[column] + biases[4 * size + column]);
        }
        T admit = sigmoid(sums[0]), forget = sigmoid(sums[1]), candidate = tanh(sums[2]), emit = sigmoid(sums[3]);
        T previous = memory[i];
        memory[i] = forget * previous + admit * candidate;
        T squashed = tanh(memory[i]);
        hidden[i] = emit * squashed;
        T noted[] = {admit, forget, candidate, emit, previous, squashed};
        for (int slot = 0; slot < 6; slot++) notes[slot * count * size + i] = noted[slot];
    }
}

KERNEL lstm_step_back(const T* notes, T* grad_fed, const T* grad_hidden, T* grad_memory, Long count, Long size) {
    Long slot = count * size;
    FOR_EACH(i, slot) {
        T admit = notes[i], forget = notes[slot + i], candidate = notes[2 * slot + i], emit = notes[3 * slot + i];
        T previous = notes[4 * slot + i], squashed = notes[5 * slot + i];
        T grad = grad_memory[i] + (1 - squashed * squashed) * emit * grad_hidden[i];
        T* gates = grad_fed + i / size * 4 * size + i % size;
        gates[0] = (1 - admit) * admit * candidate * grad;
        gates[size] = (1 - forget) * forget * previous * grad;
        gates[2 * size] = (1 - candidate * candidate) * admit * grad;
        gates[3 * size] = (1 - emit) * emit * squashed * grad_hidden[i];
        grad_memory[i] = grad * forget;
    }
}
