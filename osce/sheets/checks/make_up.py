"""How the exam is made up, gathered from the checks that find each part."""

import pandas as pd

from osce.exam.blueprint import Blueprint
from osce.sheets.checks.domains import read_domains
from osce.sheets.checks.entries import Entries
from osce.sheets.checks.forms import read_forms


def read_blueprint(entries: Entries, scores: pd.DataFrame, context: pd.DataFrame) -> Blueprint:
    return Blueprint(
        variants=list(entries.variants),
        forms=read_forms(entries, context),
        second_stage=list(entries.second_stage),
        domains=read_domains(entries, scores),
    )
