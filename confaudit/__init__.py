"""Find out whether a conference's peer review is fair.

Every command is also a function here. The imports are lazy, so that `confaudit --help` loads no numeric
library.
"""

from confaudit.version import __version__ as __version__
lazy from confaudit.analysis.findings import Audit, Finding
lazy from confaudit.errors import ConfauditError
lazy from confaudit.jobs.assign import assign
lazy from confaudit.jobs.audit import audit, test
lazy from confaudit.jobs.check import check
lazy from confaudit.jobs.demo import demo
lazy from confaudit.jobs.export import export
lazy from confaudit.jobs.freeze import freeze
lazy from confaudit.jobs.import_files import import_files
lazy from confaudit.jobs.power import power
lazy from confaudit.jobs.pull import pull
lazy from confaudit.jobs.push import push
lazy from confaudit.jobs.randomize import add_latecomers, randomize
lazy from confaudit.jobs.regress import regress
lazy from confaudit.jobs.reveal import reveal
lazy from confaudit.jobs.simulate import simulate
lazy from confaudit.jobs.verify import verify
lazy from confaudit.platforms.openreview.client.login import Login
lazy from confaudit.report.html import write_report
lazy from confaudit.report.json import write_json
lazy from confaudit.simulation.scenario import Scenario
lazy from confaudit.venue.config import Config, Model, Number, Property
lazy from confaudit.venue.model import Venue
lazy from confaudit.venue.storage.directory import read_venue, write_venue

__all__ = [
    "Audit",
    "ConfauditError",
    "Config",
    "Finding",
    "Login",
    "Model",
    "Number",
    "Property",
    "Scenario",
    "Venue",
    "add_latecomers",
    "assign",
    "audit",
    "check",
    "demo",
    "export",
    "freeze",
    "import_files",
    "power",
    "pull",
    "push",
    "randomize",
    "read_venue",
    "regress",
    "reveal",
    "simulate",
    "test",
    "verify",
    "write_json",
    "write_report",
    "write_venue",
]
