"""What the benchmarks' command lines share."""

import argparse
import shutil


def by_name(workloads):
    return {workload.__name__: workload for workload in workloads}


def parser_for(description, workloads):
    """A parser that gathers, as `names`, any of the names of these workloads."""
    known = by_name(workloads)

    def workload(name):
        if name not in known:
            raise argparse.ArgumentTypeError(f"{name} is not one of {', '.join(known)}")
        return name

    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", type=workload, metavar="WORKLOAD", help=f"any of {', '.join(known)}")
    return parser


def at_least(lowest):
    def integer(text):
        if int(text) < lowest:
            raise argparse.ArgumentTypeError(f"{text} is less than {lowest}")
        return int(text)

    return integer


def program(name):
    if not shutil.which(name):
        raise argparse.ArgumentTypeError(f"there is no program called {name}")
    return name
