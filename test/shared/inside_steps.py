"""What must hold of the rewrites of any step."""
import re
from functools import partial

from harness import OPT, call, records

GREEDY = re.compile(r"\b(canonicalize|linalg-fuse-elementwise-ops|fold-memref-alias-ops|expand-strided-metadata)\b")
SAMPLED_POINTS = 6
REPEATS = 20


def outputs_of(setup, commands, flags):
    """What each command prints, in one shell."""
    answers = records(*setup, *commands, flags=flags)[len(setup):]
    for command, answer in zip(commands, answers, strict=True):
        if not answer["ok"]:
            raise AssertionError(f"{command}: {answer['error']['message']}")
    return [answer["output"] for answer in answers]


def broken_by_step(setup, step, text, random, outputs):
    listing, = outputs(["set threads 1", *setup], [f"rewrites {step}"])
    numbers = re.findall(rf"^ *{step}\.(\d+)\b", listing, re.M)
    count = len(numbers)
    if numbers != [str(k + 1) for k in range(count)]:
        yield "the rewrites are not numbered from 1 on"
    points = sorted(random.sample(range(1, count + 1), min(count, SAMPLED_POINTS)))
    ends = [f"print {step - 1}", f"print {step}", "print"]
    plain = outputs(setup, ends)
    threaded, first, final, *rest = outputs(["set threads 4", *setup], [
        f"rewrites {step}", f"print {step}.0", f"print {step}.{count}", *(f"print {step}.{k}" for k in points), *ends])
    # A few of MLIR's patterns go by addresses, and so vary from run to run even on one thread.
    again = (outputs(["set threads 1", *setup], [f"rewrites {step}"])[0] for _ in range(REPEATS))
    if threaded != listing and all(each == listing for each in again):
        yield "the rewrites depend on the threads"
    if [first, final] != plain[:2]:
        yield "the first or the last place is not its step"
    if rest[len(points):] != plain:
        yield "looking inside changes a result"
    # With one more pass in the step, the last of these rewrites is a place where the step is abandoned.
    longer = [*setup, f"define longer {text},strip-debuginfo", f"replace {step} longer"]
    if outputs(longer, [f"print {step}.{count}"]) != plain[1:2]:
        yield "the rewrites do not add up to the step"
    if not count and plain[0] != plain[1]:
        yield "it changes the IR with no rewrite"
    if points and GREEDY.search(text):
        verified = call(OPT, "--split-input-file", stdin="// -----\n".join(rest[:len(points)]))
        if verified.returncode:
            yield f"the IR is invalid at one of {points}: {verified.stderr[:300]}"


def broken(setup, random, most_steps, flags=()):
    """The properties that fail for some steps of the pipeline that the commands `setup` make."""
    steps = records(*setup, "list", flags=flags)[-1]["result"]["steps"]
    steps = [each for each in steps if each["step"]]
    random.shuffle(steps)
    greedy = [each for each in steps if GREEDY.search(each["text"])][:1]
    found = []
    for each in (greedy + [each for each in steps if each not in greedy])[:most_steps]:
        try:
            lines = list(broken_by_step(setup, each["step"], each["text"], random, partial(outputs_of, flags=flags)))
        except AssertionError as failure:
            lines = [str(failure)]
        found += [f"step {each['step']}, {each['text'][:60]}: {line}" for line in lines]
    return found
