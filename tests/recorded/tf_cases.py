"""What `minitorch.tf` must compute: everyday examples, then their edges and gradients.

Answers come from TensorFlow 2.22. Names that only early TensorFlow had (sub, inv, batch_*,
listdiff, Session, ...) were answered by the function that replaced them.
"""

import numpy as np

DIGITS = [[3, 1, 4, 1], [], [5, 9, 2], [6], []]
QUERIES = [["Who", "is", "Dan", "Smith"], ["Pause"], ["What", "is", "the", "weather", "tomorrow"]]
SPD = np.array([[[4, 1, 0], [1, 3, 1], [0, 1, 2]], [[2, 0, 1], [0, 5, 0], [1, 0, 3]]], np.float32)


def sentence_embeddings(tf, table, queries, buckets):
    marker = tf.fill([queries.nrows(), 1], "#")
    padded = tf.concat([marker, queries, marker], axis=1)
    bigrams = tf.strings.join([padded[:, :-1], padded[:, 1:]], separator="+")
    ids = [tf.strings.to_hash_bucket_fast(tokens, buckets) for tokens in (queries, bigrams)]
    vectors = [tf.ragged.map_flat_values(tf.nn.embedding_lookup, table, part) for part in ids]
    return padded, bigrams, ids, tf.reduce_mean(tf.concat(vectors, axis=1), axis=1)


def sparse_words(tf):
    truth = tf.SparseTensor([[0, 1, 0], [1, 0, 0], [1, 0, 1], [1, 1, 0]], ["a", "b", "c", "a"], [2, 2, 2])
    return tf.SparseTensor([[0, 0, 0], [1, 0, 0]], ["a", "b"], [2, 1, 1]), truth


# Dense tensors


def case_rank_of_every_kind_of_value(tf):
    values = ["Elephant", 451, 3.14159, 12.3 - 4.85j, ["Hello"], [2, 3, 5], [[7], [11]], [[False, True], [True, False]]]
    return [(tf.rank(tf.Variable(value)), tf.constant(value)) for value in values]


def case_shapes_and_iteration(tf):
    grid = tf.zeros(shape=[3, 4])
    return (
        tuple(grid.shape),
        tf.zeros_like(grid[1]),
        tf.reshape(grid, [4, 3]),
        tf.shape(grid),
        list(tf.zeros([2, 2, 3])),
    )


def case_cast(tf):
    three = tf.Variable(3, dtype=tf.int16)
    kinds = [tf.int8, tf.int32, tf.int64, tf.uint8, tf.bool, tf.float16, tf.float32, tf.float64, tf.complex64]
    return three.dtype == tf.int16, [(tf.cast(three, kind), tf.cast(three, kind).dtype == kind) for kind in kinds]


def case_numpy_evaluates(tf):
    x, trained = tf.constant([1, 2, 3]), tf.Variable([0.5, 1.5])
    return (x * x).numpy().tolist(), trained.numpy().tolist(), (trained * 2).numpy().tolist()


def case_variable_takes_a_dtype_for_trainable(tf):
    return (
        tf.Variable("Elephant", tf.string),
        tf.Variable([2, 3], tf.int16),
        tf.constant([1], tf.int64).dtype == tf.int64,
    )


def case_session_run_gives_numpy_values(tf):
    run = tf.Session().run
    sparse = run(
        tf.SparseTensor(indices=tf.constant([[0, 1]], tf.int64), values=[7], shape=tf.constant([2, 2], tf.int64))
    )
    kept, positions = run(tf.listdiff(tf.constant([1, 2, 3]), tf.constant([2])))
    return (
        [type(array).__name__ for array in (run(tf.constant([1])), kept, sparse.values)],
        kept.tolist(),
        positions.tolist(),
        sparse.indices.tolist(),
    )


def case_early_keywords(tf):
    x = tf.constant([[1.0, 6.0], [5.0, 3.0]])
    total = tf.accumulate_n([x, x], shape=[2, 2], tensor_dtype=tf.float32, name="total")
    return (
        tf.argmin(x, dimension=1),
        total,
        tf.batch_matmul(x[None], x[None], adj_y=True),
        tf.matmul(x, x, b_is_sparse=True),
        x[::-1],
    )


def case_truncated_normal(tf):
    table = tf.random.truncated_normal([4096, 16], stddev=0.5).numpy()
    return (
        table.shape,
        bool(0.98 < abs(table).max() <= 1),
        round(float(table.std()), 1),
        bool(abs(table.std() - 0.44) < 0.01),
    )


# Arithmetic and elementwise functions


def case_arithmetic_broadcasts(tf):
    a, b = tf.constant([[2, 1], [7, 20]]), tf.constant([[2, 9]])
    return [f(a, b) for f in (tf.add, tf.sub, tf.mul, tf.div, tf.truediv, tf.floordiv, tf.mod, tf.maximum, tf.minimum)]


def case_division_of_negative_floats(tf):
    a, b = tf.constant([-7.5, 7.5]), tf.constant([2.0, -2.0])
    return tf.div(a, b), tf.floordiv(a, b), tf.mod(a, b), tf.add(a, b, name="sum")


def case_elementwise_functions(tf):
    signed, positive = tf.constant([-2.4, -0.7, 0.0, 1.6]), tf.constant([0.25, 1.0, 9.0])
    anywhere = [
        f(signed) for f in (tf.abs, tf.neg, tf.sign, tf.square, tf.round, tf.exp, tf.ceil, tf.floor, tf.cos, tf.sin)
    ]
    return anywhere, [f(positive) for f in (tf.inv, tf.sqrt, tf.rsqrt, tf.log)], tf.pow(positive, positive)


def case_add_n_and_accumulate_n(tf):
    parts = [tf.constant([1.0, 2.0]), tf.constant([10.0, 20.0]), tf.constant([100.0, 200.0])]
    return tf.add_n(parts), tf.accumulate_n(parts)


def case_rejects_add_n_of_unequal_shapes(tf):
    return tf.add_n([tf.zeros([2]), tf.zeros([2, 2])])


def case_complex_parts(tf):
    z = tf.complex(tf.constant([3.0, 0.0]), tf.constant([4.0, -2.0]))
    return z, tf.complex_abs(z), tf.conj(z), tf.real(z), tf.imag(z)


# Matrices


def case_diag_doubles_the_rank(tf):
    return tf.diag(tf.constant([1, 2, 3])), tf.diag(tf.constant([[11, 12], [21, 22]]))


def case_transpose_reverses_or_permutes(tf):
    cube = tf.constant([[[111, 112], [121, 122]], [[211, 212], [221, 222]]])
    return tf.transpose(tf.constant([[1, 2, 3], [4, 5, 6]])), tf.transpose(cube), tf.transpose(cube, perm=[0, 2, 1])


def case_matmul_flags(tf):
    a = tf.constant([[1.0, 2.0, 0.0], [0.0, 3.0, 4.0]])
    return tf.matmul(a, a, transpose_a=True), tf.matmul(a, a, transpose_b=True, a_is_sparse=True)


def case_batch_matmul(tf):
    cube = tf.constant([[[111, 112], [121, 122]], [[211, 212], [221, 222]]])
    z = tf.constant(np.array([[[1 + 2j, 3j], [0, 2 - 1j]]], np.complex64))
    return tf.batch_matmul(cube, tf.constant([[[1, 0], [0, 1]]] * 2)), tf.batch_matmul(z, z, adj_x=True)


def case_determinant_inverse_cholesky(tf):
    single = [f(tf.constant(SPD[0])) for f in (tf.matrix_determinant, tf.matrix_inverse, tf.cholesky)]
    return single, [
        f(tf.constant(SPD)) for f in (tf.batch_matrix_determinant, tf.batch_matrix_inverse, tf.batch_cholesky)
    ]


def case_self_adjoint_eig_packs_values_above_vectors(tf):
    one, many = tf.self_adjoint_eig(tf.constant(np.tril(SPD[0]))), tf.batch_self_adjoint_eig(tf.constant(SPD))
    return one[0], tf.abs(one[1:]), many[:, 0], tuple(many.shape)


def case_rejects_singular_inverse(tf):
    return tf.matrix_inverse(tf.ones([2, 2]))


# Reductions and segments


def case_reductions(tf):
    x, flags = tf.constant([[1.0, 5.0, 3.0], [4.0, 2.0, 6.0]]), tf.constant([[True, False], [True, True]])
    numeric = [
        (f(x), f(x, 0), f(x, 1, keep_dims=True), f(x, [0, 1]))
        for f in (tf.reduce_sum, tf.reduce_prod, tf.reduce_min, tf.reduce_max, tf.reduce_mean)
    ]
    logical = [
        (f(flags), f(flags, reduction_indices=0), f(flags, axis=1, keepdims=True))
        for f in (tf.reduce_all, tf.reduce_any)
    ]
    return numeric, logical


def case_sorted_segments(tf):
    x, ids = tf.constant([[1, 2, 3], [4, 5, 6], [-4, -5, -6]]), tf.constant([0, 1, 1])
    return [f(x, ids) for f in (tf.segment_sum, tf.segment_prod, tf.segment_min, tf.segment_max)], tf.segment_mean(
        tf.cast(x, tf.float32), ids
    )


def case_unsorted_and_sparse_segments(tf):
    x, rows, ids = (
        tf.constant([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0], [-4.0, -5.0, -6.0]]),
        tf.constant([0, 1, 2]),
        tf.constant([0, 0, 1]),
    )
    return (
        tf.unsorted_segment_sum(x, tf.constant([1, 0, 0]), 2),
        tf.sparse_segment_sum(x, rows[1:], ids[:2]),
        tf.sparse_segment_mean(x, rows, ids),
    )


def case_empty_segments(tf):
    x, ids = tf.constant([2.0, 3.0, -4.0]), tf.constant([0, 0, 3])
    return [f(x, ids) for f in (tf.segment_sum, tf.segment_prod, tf.segment_mean)], tf.unsorted_segment_sum(
        x, tf.constant([2, -1, 2]), 4
    )


def case_rejects_unsorted_ids_in_segment_sum(tf):
    return tf.segment_sum(tf.ones([3]), tf.constant([1, 0, 2]))


# Indices and sequences


def case_argmin_argmax_where(tf):
    x = tf.constant([[1, 6, 2], [5, 3, 4]])
    return tf.argmin(x, 0), tf.argmin(x, 1), tf.argmax(x, 0), tf.argmax(x, 1), tf.where(x > 3)


def case_listdiff_unique_invert_permutation(tf):
    difference = tf.listdiff(tf.constant([1, 2, 3, 4, 5, 6]), tf.constant([1, 3, 5]))
    uniques = [
        tuple(tf.unique(tf.constant(x))) for x in ([1, 1, 2, 4, 4, 4, 7, 8, 8], [9, 2, 9, 1], ["to", "be", "to"])
    ]
    return tuple(difference), uniques, tf.invert_permutation(tf.constant([3, 4, 0, 2, 1]))


def case_rejects_a_non_permutation(tf):
    return tf.invert_permutation(tf.constant([0, 0, 1]))


def case_edit_distance(tf):
    return tf.edit_distance(*sparse_words(tf)), tf.edit_distance(*sparse_words(tf), normalize=False)


# Ragged tensors


def case_ragged_math(tf):
    digits = tf.ragged.constant(DIGITS)
    return tf.add(digits, 3), tf.reduce_mean(digits, axis=1), tf.ragged.map_flat_values(lambda x: x * 2 + 1, digits)


def case_ragged_concat_tile_substr(tf):
    digits, words = tf.ragged.constant(DIGITS), tf.ragged.constant([["So", "long"], ["thanks", "for", "all"]])
    return tf.concat([digits, [[5, 3]]], axis=0), tf.tile(digits, [1, 2]), tf.strings.substr(words, 0, 2)


def case_ragged_indexing(tf):
    digits, queries = tf.ragged.constant(DIGITS), tf.ragged.constant(QUERIES)
    return (
        digits[0],
        digits[:, :2],
        digits[:, :-2],
        queries[2],
        queries[2, 2],
        queries[1:],
        queries[:, :3],
        queries[:, -2:],
        list(digits),
    )


def case_ragged_factories(tf):
    values, make = [3, 1, 4, 1, 5, 9, 2], tf.RaggedTensor
    return (
        make.from_value_rowids(values=values, value_rowids=[0, 0, 0, 0, 2, 2, 3]),
        make.from_row_lengths(values=values, row_lengths=[4, 0, 2, 1]),
        make.from_row_splits(values=values, row_splits=[0, 4, 4, 6, 7]),
        tf.ragged.constant([[["I", "have"], ["a", "cat", "!"]], [["Hi"]]]),
    )


def case_ragged_shape_and_parts(tf):
    rt = tf.ragged.constant([[1, 2], [3, 4, 5], [6], [], [7]])
    return (
        tuple(rt.shape),
        rt.bounding_shape(),
        int(rt.nrows()),
        rt.to_list(),
        rt.values,
        rt.row_splits,
        rt.row_lengths(),
        rt.value_rowids(),
    )


def case_rejects_ragged_of_mixed_types(tf):
    return tf.ragged.constant([["one", "two"], [3, 4]])


def case_rejects_ragged_of_mixed_depths(tf):
    return tf.ragged.constant(["A", ["B", "C"]])


def case_rejects_row_splits_that_decrease(tf):
    return tf.RaggedTensor.from_row_splits([1, 2, 3], [0, 2, 1, 3])


def case_ragged_operators_broadcast(tf):
    x, y = tf.ragged.constant([[1, 2], [3], [4, 5, 6]]), tf.ragged.constant([[1, 1], [2], [3, 3, 3]])
    return x + y, x + 3, 10 - x, x > 2, x * tf.constant([[1], [10], [100]])


def case_rejects_ragged_sum_with_other_row_lengths(tf):
    return tf.ragged.constant([[1, 2], [3]]) + tf.ragged.constant([[1], [2, 3]])


def case_ragged_reductions_on_each_axis(tf):
    x = tf.ragged.constant([[3.0, 1.0, 4.0], [2.0], [5.0, 9.0]])
    return [
        (f(x), f(x, axis=0), f(x, axis=1))
        for f in (tf.reduce_sum, tf.reduce_prod, tf.reduce_min, tf.reduce_max, tf.reduce_mean)
    ]


def case_ragged_against_sparse_concat(tf):
    x = tf.ragged.constant([["John"], ["a", "big", "dog"], ["my", "cat"]])
    y = tf.ragged.constant([["fell", "asleep"], ["barked"], ["is", "fuzzy"]])
    joined = tf.sparse.concat(sp_inputs=[x.to_sparse(), y.to_sparse()], axis=1)
    return tf.concat([x, y], axis=1), joined.indices, joined.values, joined.dense_shape, tf.sparse.to_dense(joined, "")


def case_ragged_conversions(tf):
    sentences = tf.ragged.constant([["Hi"], ["Welcome", "to", "the", "fair"], ["Have", "fun"]])
    padded = tf.Variable([[1, 3, -1, -1], [2, -1, 7, -1], [4, 5, 8, 9]])
    sparse = tf.SparseTensor(indices=[[0, 0], [2, 0], [2, 1]], values=["a", "b", "c"], dense_shape=[3, 3])
    return (
        sentences.to_tensor(default_value=""),
        tf.RaggedTensor.from_tensor(padded, padding=-1),
        tf.RaggedTensor.from_sparse(sparse),
    )


# Text and the bigram pipeline


def case_hash_buckets(tf):
    words = ["Who", "is", "Dan", "Smith", "Pause", "", "텐서", "テンソル", "abcdefghij" * 30]
    words += [words[-1][:length] for length in (3, 4, 7, 8, 16, 17, 32, 33, 64, 65, 128, 129)]
    return tf.strings.to_hash_bucket_fast(words, 1024), tf.strings.to_hash_bucket_fast(words, 2**61 - 1)


def case_split_lower_ngrams(tf):
    tokens = tf.strings.split(tf.strings.lower(["Who  is Dan", "", "Pause"]))
    return (
        tokens,
        tf.strings.length(tokens),
        tf.strings.ngrams(tokens, 2, separator="+", pad_values="#"),
        tf.strings.reduce_join(tokens, axis=1, separator=" "),
    )


def case_bigram_pipeline_and_its_gradient(tf):
    table = tf.Variable(np.random.default_rng(0).normal(size=(32, 4)).astype(np.float32))
    with tf.GradientTape() as tape:
        *stages, average = sentence_embeddings(tf, table, tf.ragged.constant(QUERIES), 32)
        loss = tf.reduce_sum(tf.square(average))
    return stages, average, tf.convert_to_tensor(tape.gradient(loss, table))


# The gradient tape


def case_tape_watches_variables_but_not_constants(tf):
    w, seen, unseen = tf.Variable(2.0), tf.constant(3.0), tf.constant(5.0)
    with tf.GradientTape() as tape:
        tape.watch(seen)
        y = w * seen * unseen
    return tape.gradient(y, [w, seen, unseen])


def case_nested_tapes_give_second_derivatives(tf):
    x = tf.Variable(3.0)
    with tf.GradientTape() as outer:
        with tf.GradientTape() as inner:
            y = x**3
        slope = inner.gradient(y, x)
    return slope, outer.gradient(slope, x)


def case_persistent_tape_and_assign(tf):
    w = tf.Variable([1.0, 2.0])
    with tf.GradientTape(persistent=True) as tape:
        y = w * w
    gradient, jacobian = tape.gradient(y, w), tape.jacobian(y, w)
    w.assign_sub(0.25 * gradient)
    return gradient, jacobian, w


def case_rejects_second_use_of_a_tape(tf):
    x = tf.Variable(1.0)
    with tf.GradientTape() as tape:
        y = x * x
    return tape.gradient(y, x), tape.gradient(y, x)
