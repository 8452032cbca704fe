"""Prints what pycobertura, junitparser and sarif-tools read in the exports of the current folder."""

import json
import xml.etree.ElementTree as ET

from junitparser import JUnitXml
from pycobertura import Cobertura
from sarif.loader import load_sarif_file


def cobertura() -> object:
    report = Cobertura("cobertura")
    root = ET.parse("cobertura").getroot()
    return {
        "lines": {name: report.line_statuses(name) for name in report.files()},
        "branch_rate": report.branch_rate(),
        "methods": [method.get("name") for method in root.iter("method")],
        "totals": [
            int(root.attrib[f"{what}-{part}"]) for what in ("lines", "branches") for part in ("covered", "valid")
        ],
    }


def junit() -> object:
    return [
        [suite.name, case.name, [[type(result).__name__, result.message] for result in case.result]]
        for suite in JUnitXml.fromfile("junit")
        for case in suite
    ]


def sarif() -> object:
    records = load_sarif_file("sarif").get_records()
    return [[record["Code"], record["Location"], int(record["Line"]), record["Description"]] for record in records]


print(json.dumps({"cobertura": cobertura(), "junit": junit(), "sarif": sarif()}))
