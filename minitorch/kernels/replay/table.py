"""The format of the native loop's table: a vector of machine words, with one instruction after another.

An instruction starts with its opcode, its own length, and the most threads that it is worth sharing among. An *operand*
is two words: the number of one of the arrays that the loop is given, and an offset into it. Offsets and strides are in
bytes, and all elements are float32 unless it says otherwise.

    ELEMENTWISE     count, and then steps
    PRODUCT         out, x, y, start, 2 sizes of a stack, rows, depth, columns, 4 strides of x and of y, rows of start
    TOTAL           out, x, outer, count, inner
    CROSS_ENTROPY   loss, slopes, scores, classes (int64), rows, columns, ignored class, whether it takes the mean
    COUNT           counter
    an optimizer    param, grad, settings (float64), step or first flag, 2 arrays of state, count

A step of ELEMENTWISE is `STEP` words: what it does, and then its result and up to three arguments. Each of those is an
operand followed by its kind. GATHER and SCATTER have a register, an operand, 4 sizes and 4 strides instead.
"""

END, ELEMENTWISE, PRODUCT, TOTAL, CROSS_ENTROPY, COUNT, SGD, ADAM, RMSPROP, ADAGRAD = range(10)
GATHER, GATHER_FLAGS, SCATTER, COPY, ADD, SUB, MUL, DIV, CHOOSE, SQRT, EXP, TANH, SIGMOID = range(13)

HEADER = 3  # words
STEP = 16  # words
AXES = 4  # of an operand that is gathered or scattered
LANES = 16  # elements that are worked on at once
CHUNK = 512  # elements that go through all the steps before the next ones start
REGISTERS = 48  # each holds a chunk

# The kinds of a step's operands: one number in every lane, a contiguous array, or the register that the offset names.
NUMBER, VECTOR, REGISTER = range(3)

NONE, TABLE = -1, -2  # in place of an array's number: there is no operand, or it lies in the table itself
