"""FMI hosts for the tests: FMPy in this process, and the real ones that `.ci/hosts` installs."""

import os
import subprocess
from pathlib import Path

import fmpy

from cosim.resources import shipped
from tests.processes import running

EXAMPLES = shipped("fmu") / "examples"
STEP_S = 900

_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
HOSTS = Path(os.environ.get("COSIM_HOSTS") or _CACHE / "occupant-cosim" / "hosts")

PRELOAD_VARIABLE = "COSIM_TEST_PRELOAD"
"""Set by test_sanitizers.py: what a host must load first to run a sanitized library."""


def installed(need, name, program):
    path = HOSTS / name / "bin" / program
    need(path.exists(), f"the FMI host {name} is not in {HOSTS}; .ci/hosts installs it")
    return path


def host_environment():
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    if preload := os.environ.get(PRELOAD_VARIABLE):
        environment["LD_PRELOAD"] = preload
    return environment


def run_host(command, folder, *, succeeds=True, **variables):
    """Run a program that loads an FMU, and return what it printed."""
    done = subprocess.run(
        list(map(str, command)),
        cwd=folder,
        env=host_environment() | variables,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode >= 0, f"the host crashed: {done.stderr}"
    assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
    return done.stdout


def workers(parent=None):
    """Return the occupants' processes under a process, by default this one."""
    return running("cosim.coupling.worker", parent)


class Driven:
    """An FMU instance under FMPy, driven by variable names in any FMI version."""

    def __init__(self, unpacked, *, interface="CoSimulation", logging=False):
        self.description = fmpy.read_model_description(str(unpacked), validate=False)
        self.version = int(self.description.fmiVersion[0])
        variables = self.description.modelVariables
        self.references = {variable.name: variable.valueReference for variable in variables}
        self.output_names = [one.name for one in variables if one.causality == "output"]
        self.time_s = 0.0
        self.fmu = fmpy.instantiate_fmu(
            str(unpacked), self.description, interface, debug_logging=logging
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.fmu.freeInstance()

    def set(self, **values):
        setter = self.fmu.setFloat64 if self.version == 3 else self.fmu.setReal
        setter([self.references[name] for name in values], list(values.values()))

    def get(self, *names):
        getter = self.fmu.getFloat64 if self.version == 3 else self.fmu.getReal
        return dict(zip(names, getter([self.references[name] for name in names]), strict=True))

    def outputs(self):
        return self.get(*self.output_names)

    def start(self, time_s=0.0, **values):
        self.time_s = time_s
        self.set(**values)
        if self.version == 1:
            self.fmu.initialize(tStart=time_s)
            return self
        if self.version == 2:
            self.fmu.setupExperiment(startTime=time_s)
            self.fmu.enterInitializationMode()
        else:
            self.fmu.enterInitializationMode(startTime=time_s)
        self.fmu.exitInitializationMode()
        return self

    def restart(self, time_s=0.0, **values):
        self.fmu.reset()
        return self.start(time_s, **values)

    def step(self, step_s=STEP_S, **inputs):
        self.set(**inputs)
        self.fmu.doStep(self.time_s, step_s)
        self.time_s += step_s
        return self.outputs()

    def steps(self, count, step_s=STEP_S, **inputs):
        return [self.step(step_s, **inputs) for _ in range(count)]

    def event(self, **inputs):
        """Model Exchange: take the event that is due, and move on to the one that it announces."""
        self.fmu.setTime(self.time_s)
        self.set(**inputs)
        update = self.fmu.updateDiscreteStates if self.version == 3 else self.fmu.newDiscreteStates
        *_, has_next, self.time_s = update()
        assert has_next
        return self.outputs()

    def save(self):
        """Return the state as bytes."""
        state = self._state_call("get")
        try:
            return self._state_call("serialize", state)
        finally:
            self._state_call("free", state)

    def restore(self, saved, time_s):
        state = self._state_call("deserialize" if self.version == 3 else "deSerialize", saved)
        try:
            self._state_call("set", state)
        finally:
            self._state_call("free", state)
        self.time_s = time_s

    def _state_call(self, verb, *arguments):
        noun = "FMUState" if self.version == 3 else "FMUstate"
        return getattr(self.fmu, verb + noun)(*arguments)
