"""Lets Poise judge a Python function: serve(update). Copy this file into the game."""

import json
import math
import random
import sys
from typing import Any, Callable

Values = dict[str, Any]


def serve(update: Callable[[Values, Values, float, float], None]) -> None:
    """`update(state, params, t, dt)` changes `state`, and may roll the dice of `random`."""
    out, sys.stdout = sys.stdout, sys.stderr
    for line in sys.stdin:
        ask = json.loads(line)
        state, frames = ask["state"], []
        random.seed(ask["seed"])
        for frame in range(ask["frames"]):
            try:
                update(state, ask["params"], ask["t"] + frame * ask["dt"], ask["dt"])
            except (ArithmeticError, ValueError) as fault:
                # Poise also tries states that no run reaches, where this is no mistake.
                print(repr(fault))
                lost = math.inf if isinstance(fault, OverflowError) else math.nan
                frames += [json.dumps(filled(state, lost))] * (ask["frames"] - frame)
                break
            frames.append(json.dumps(state))
        print("[" + ",".join(frames) + "]", file=out, flush=True)


def filled(values: Any, number: float) -> Any:
    if isinstance(values, dict):
        return {name: filled(value, number) for name, value in values.items()}
    return [filled(value, number) for value in values] if isinstance(values, list) else number
