"""Writes requirement files with outside libraries, and reads our workbook with one: exports.py write|read."""

import json
import sys
import zipfile
from pathlib import Path

import openpyxl
from reqif.parser import ReqIFParser
from reqif.unparser import ReqIFUnparser


def write() -> None:
    book = openpyxl.Workbook()
    book.active.title = "Cover"
    book.active["B2"] = "Brake system"
    system, software = book.create_sheet("System"), book.create_sheet("Software")
    system["B1"] = "System requirements, baseline 4"
    system.merge_cells("B1:D1")
    for row in [[], [None, "Req ID", "Summary", "Status"], [None, 1, "Stop, at 5 °C", "approved", None, "a note"]]:
        system.append(row)
    system["XFD900000"] = "a stray cell"
    for row in [["Refines", "ID", "Description"], [1, "SW-1", "=1+1"], [], [None, "SW-2", "Warn\nloudly"]]:
        software.append(row)
    software["C2"].data_type = "s"
    book.save("r.xlsx")

    Path("library.reqif").write_text(ReqIFUnparser.unparse(ReqIFParser.parse("r.reqif")), encoding="utf-8")
    with zipfile.ZipFile("r.reqifz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write("library.reqif", "modules/Brakes.ReqIF")
        archive.writestr("picture.png", b"\x89PNG")
    for name in ["bomb.reqifz", "bomb.xlsx"]:
        with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("a.reqif", b" " * (65 << 20))


def read() -> None:
    book = openpyxl.load_workbook("traceability-matrix.xlsx")
    assert not any(cell.data_type == "f" for sheet in book for row in sheet for cell in row)
    print(json.dumps({sheet.title: list(sheet.values) for sheet in book}))


if __name__ == "__main__":
    {"write": write, "read": read}[sys.argv[1]]()
