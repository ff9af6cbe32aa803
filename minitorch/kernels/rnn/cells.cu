// One step of an LSTM, with a thread for each element of the state. `cells.py` gives the layouts.

KERNEL lstm_step(T* notes, const T* fed, const T* recurrent, const T* biases, T* hidden, T* memory, Long count,
                 Long size) {
    FOR_EACH(i, count * size) {
        Long sample = i / size;
        T sums[4];
        for (int gate = 0; gate < 4; gate++) {
            Long column = gate * size + i % size;
            sums[gate] = recurrent[sample * 4 * size + column] + fed[sample * 4 * size + column] +
                         (biases[column] + biases[4 * size + column]);
        }
        T input_gate = sigmoid(sums[0]), forget_gate = sigmoid(sums[1]), cell_gate = tanh(sums[2]), output_gate = sigmoid(sums[3]);
        T previous = memory[i];
        memory[i] = forget_gate * previous + input_gate * cell_gate;
        T squashed = tanh(memory[i]);
        hidden[i] = output_gate * squashed;
        T noted[] = {input_gate, forget_gate, cell_gate, output_gate, previous, squashed};
        for (int slot = 0; slot < 6; slot++) notes[slot * count * size + i] = noted[slot];
    }
}

KERNEL lstm_step_back(const T* notes, T* grad_fed, const T* grad_hidden, T* grad_memory, Long count, Long size) {
    Long slot = count * size;
    FOR_EACH(i, slot) {
        T input_gate = notes[i], forget_gate = notes[slot + i], cell_gate = notes[2 * slot + i], output_gate = notes[3 * slot + i];
        T previous = notes[4 * slot + i], squashed = notes[5 * slot + i];
        T grad = grad_memory[i] + (1 - squashed * squashed) * output_gate * grad_hidden[i];
        T* gates = grad_fed + i / size * 4 * size + i % size;
        gates[0] = (1 - input_gate) * input_gate * cell_gate * grad;
        gates[size] = (1 - forget_gate) * forget_gate * previous * grad;
        gates[2 * size] = (1 - cell_gate * cell_gate) * input_gate * grad;
        gates[3 * size] = (1 - output_gate) * output_gate * squashed * grad_hidden[i];
        grad_memory[i] = grad * forget_gate;
    }
}
