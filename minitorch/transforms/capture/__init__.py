"""`minitorch.capture`: record a step, and replay it for as long as nothing that it read has changed.

In reading order:

    captured                      decides, for each call, whether to replay, record or run plain
    watcher, names                see which Python code a step runs, and so which names it reads
    snapshot, guards              look up what those names hold, and check it again before each replay
    recorder, tracker, effects    write the step down as a `program` of operations on arrays
    deferred                      stands in for the graph of a result, until a backward pass wants it
    passes, product_passes        remove and fuse work
    numpy_forms, native_forms     give each operation its quickest form; `native_table` encodes the native ones
    memory                        gives each intermediate result a place
    runner, source                turn the program into a Python function
"""
