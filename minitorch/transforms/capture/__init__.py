"""`minitorch.capture`: record a step, and replay it for as long as nothing that it read has changed.

captured   decides, for each call, whether to replay, record or run plain
watcher    sees which Python code a step runs, and so which names it reads
guards     looks up what those names hold, and checks it again before each replay
recorder   writes the step down as a `program` of operations on arrays
lowering   picks each operation's quickest form, and `passes` remove and fuse work
memory     gives each intermediate result a place
runner     turns the program into a Python function, which calls the `native` loop where it can
"""
