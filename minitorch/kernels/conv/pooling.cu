// Max pooling, with a thread for each window of each row. `kernels/pooling.py` explains the table.

KERNEL window_maxima(const T* rows, const Long* table, T* values, Long* places, Long length, Long taps, Long windows,
                     Long size) {
    FOR_EACH(i, size) {
        const T* row = rows + i / windows * length;
        Long best = table[i % windows];
        for (Long tap = 1; tap < taps; tap++) {
            Long place = table[tap * windows + i % windows];
            T value = row[place], leader = row[best];
            bool later_nan = value != value && (leader == leader || place > best);
            if (later_nan || value > leader || (value == leader && place < best)) best = place;
        }
        values[i] = row[best];
        places[i] = best;
    }
}
