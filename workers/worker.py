"""Calls a user's function on each data set that ranef sends. src/methods/script/protocol.ts describes the messages."""

import inspect
import json
import os
import random
import struct
import sys
import traceback
import types
import warnings

requests = os.fdopen(os.dup(0), "rb")
replies = os.fdopen(os.dup(1), "w")
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)


def receive():
    head = requests.read(8)
    if len(head) < 8:
        os._exit(0)
    tag, size = struct.unpack("<ii", head)
    if tag == 1:
        return None
    if tag == 2:
        return size > 0
    if tag == 3:
        return memoryview(requests.read(8 * size)).cast("d")
    if tag == 4:
        return tuple(requests.read(size).decode().split("\x1f")[:-1])
    if tag == 5:
        return [receive() for _ in range(size)]
    return {name: receive() for name in receive()}


def plain(value):
    """As YAML would give it, with single values in place of vectors and whole numbers as integers."""
    if isinstance(value, dict):
        return {name: plain(each) for name, each in value.items()}
    if isinstance(value, list):
        return [plain(each) for each in value]
    if isinstance(value, memoryview):
        return int(value[0]) if value[0].is_integer() and abs(value[0]) < 2**53 else value[0]
    return value[0] if isinstance(value, tuple) else value


def checked(result):
    if not hasattr(result, "items"):
        raise TypeError("The function must return numbers with names, as in a dict.")
    values = []
    for name, value in result.items():
        numbers = numpy.asanyarray(numpy.nan if value is None or value is pandas.NA else value)
        if numbers.dtype.kind not in "biuf":
            raise TypeError(f"The value {name} is not a number.")
        numbers = numpy.ma.filled(numbers.astype(float), numpy.nan)
        values.append([str(name), " ".join(map(repr, numbers.ravel().tolist()))])
    return values


def answer(action):
    with warnings.catch_warnings(record=True) as caught:
        try:
            reply = {"values": action(), "warnings": [str(each.message) for each in caught]}
        except (Exception, SystemExit) as error:
            lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == task["file"]]
            place = f" (line {lines[-1]})" if lines else ""
            reply = {"values": [], "warnings": [], "error": f"{type(error).__name__}: {error}{place}"}
    replies.write(f"\n{task['mark']}{json.dumps(reply)}\n")
    replies.flush()


def load():
    global numpy, pandas, fit, arguments
    import numpy
    import pandas

    sys.path[0] = os.getcwd()
    module = sys.modules["ranef_script"] = types.ModuleType("ranef_script")
    module.__file__ = task["file"]
    exec(compile(task["text"], task["file"], "exec"), module.__dict__)
    fit = getattr(module, task["name"], None)
    if not callable(fit):
        raise NameError(f"It defines no function named {task['name']}.")
    arguments = len(inspect.signature(fit).parameters)
    return []


def column_of(cells):
    if isinstance(cells, tuple):
        return list(cells)
    numbers = numpy.array(cells)
    is_whole = numpy.all((numbers == numpy.trunc(numbers)) & (numpy.abs(numbers) < 2**53))
    return numbers.astype(numpy.int64) if is_whole else numbers


def call(request):
    data = pandas.DataFrame({name: column_of(cells) for name, cells in request["columns"].items()}, copy=False)
    seed = plain(request["seed"])
    data.attrs.update(replicate=plain(request["replicate"]), seed=seed)
    random.seed(seed)
    numpy.random.seed(seed)
    return checked(fit(data) if arguments == 1 else fit(data, plain(request["options"])))


task = plain(receive())
answer(load)
while True:
    request = receive()
    answer(lambda: call(request))
