"""Measure the wall time and peak memory of whole processes, and print measurements and targets."""

import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass

import click

# A child inherits its parent's peak memory, so a small launcher process starts each measured command.
_LAUNCHER_SCRIPT = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=sys.stderr, check=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(time.perf_counter() - start, peak / 1e6)
"""
_API_CALL_TEMPLATE = """
import time, confaudit
job = confaudit.{job_name}
start = time.perf_counter()
result = job(*{arguments!r}, **{options!r})
{epilogue}
print(time.perf_counter() - start)
"""


@dataclass(frozen=True)
class Measurement:
    seconds: float
    megabytes: float
    output: str = ""


def measure_process(*command, repeats=1, cwd=None):
    """Return the fastest of `repeats` runs of `command`, each timed from start to exit."""
    measurements = []
    for _ in range(repeats):
        launcher_command = [sys.executable, "-c", _LAUNCHER_SCRIPT, *map(str, command)]
        process = subprocess.run(launcher_command, capture_output=True, text=True, cwd=cwd)
        if process.returncode:
            raise click.ClickException(f"{' '.join(map(str, command))} failed:\n{process.stderr[-2000:]}")
        measurements.append(Measurement(*map(float, process.stdout.split()), process.stderr))
    return min(measurements, key=lambda measurement: measurement.seconds)


def measure_python(*arguments, **options):
    return measure_process(sys.executable, *arguments, **options)


def measure_cli(*arguments, **options):
    return measure_python("-m", "confaudit", *arguments, **options)


def measure_api(job_name, *arguments, epilogue="", cwd=None, **options):
    """Time `confaudit.<job_name>` and the code in `epilogue` in a new process, excluding the import."""
    script = _API_CALL_TEMPLATE.format(
        job_name=job_name, arguments=arguments, options=options, epilogue=epilogue
    )
    measurement = measure_python("-c", script, cwd=cwd)
    return Measurement(float(measurement.output.split()[-1]), measurement.megabytes)


def measure_cli_and_api(label, directory, command_line, job_name, *arguments, **options):
    """Measure `command_line` in `directory` and `job_name` in a copy. Print both, and return the first."""
    with tempfile.TemporaryDirectory() as directory_copy:
        shutil.copytree(directory, directory_copy, dirs_exist_ok=True)
        api_measurement = measure_api(job_name, *arguments, cwd=directory_copy, **options)
    measurement = measure_cli(*command_line.split(), cwd=directory)
    print_measurement(label, measurement, api=api_measurement)
    return measurement


def print_measurement(label, measurement, *, api=None):
    api_columns = f"   API {api.seconds:7.2f} s {api.megabytes:6.0f} MB" if api else ""
    click.echo(f"  {label:<36}{measurement.seconds:7.2f} s {measurement.megabytes:6.0f} MB{api_columns}")


def print_target(label, value, *, at_most=None, at_least=None, unit="x"):
    """Print `value` beside its bound, and return whether it meets the bound."""
    is_met = value <= at_most if at_least is None else value >= at_least
    bound = f"at most {at_most:g}" if at_least is None else f"at least {at_least:g}"
    click.echo(f"  {'met' if is_met else 'MISSED':<7}{label}: {value:,.2f}{unit} ({bound}{unit})")
    return is_met
