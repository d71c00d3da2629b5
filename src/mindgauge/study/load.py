"""Resolve a study file: its pack, its items and its criteria."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mindgauge.errors import InputError, refuse, suggest
from mindgauge.providers.settings import ImportedModel, Model, PythonModel
from mindgauge.records import Item
from mindgauge.study.checks import check_criteria, check_names, model_faults
from mindgauge.study.criterion import Criterion
from mindgauge.study.document import Document
from mindgauge.study.rules import gate_faults
from mindgauge.study.schema import Pack, PackFile, Study, StudyFile
from mindgauge.study.validation import validate
from mindgauge.study.weights import reweighted
from mindgauge.tables import read_table

PACKS = Path(__file__).parent.parent / "packs"


def results_folder(study: Path) -> Path:
    return study.with_suffix(".mindgauge")


def load_study(path: Path, encoding: str | None = None) -> Study:
    """Read a study and all that it names. `encoding` is that of its tables."""
    document = Document(path)
    pack, pack_items, pack_criteria = _load_pack(document)
    _fill_in_criteria(document, pack_criteria)
    written = validate(document, StudyFile)
    check_names(document, "systems", written.systems)
    check_names(document, "judges", written.judges)
    check_criteria(document, written.criteria)
    items = _named_file(document, "items", written.items) if written.items else pack_items
    criteria = written.criteria or pack_criteria
    asks = not all(isinstance(system, ImportedModel) for system in written.systems)
    if (unasked := asks and not items) or not criteria:
        raise InputError(
            f"{document.at()}: the study has no {'items' if unasked else 'criteria'}. "
            "Add them, or add `pack: selcai`."
        )
    if written.weights:
        criteria = reweighted(criteria, _named_file(document, "weights", written.weights), encoding)
    resolved = {
        "name": written.name or path.stem,
        "pack": pack,
        "items_file": written.items,
        "items": read_items(items, pack.name, encoding if written.items else None) if items else (),
        "criteria": criteria,
        "systems": [_with_defaults(system, pack) for system in written.systems],
    }
    study = Study(**{key: value for key, value in written if key != "weights"} | resolved)
    systems = [system.name for system in study.systems]
    known = None if study.imported_systems else study.items  # Transcripts bring more.
    faults = [*model_faults(study), *gate_faults(study.gates, criteria, known, systems)]
    refuse([f"{document.at(*place)}: {problem}" for place, problem in faults])
    return study


def shipped_packs() -> dict[str, Path]:
    return {file.parent.name: file for file in sorted(PACKS.glob("*/pack.yaml"))}


def read_pack_items(path: Path) -> list[Item]:
    document = Document(path)
    written = validate(document, PackFile)
    return read_items(_named_file(document, "items", written.items), written.name, None)


def _load_pack(study: Document) -> tuple[Pack, Path | None, tuple[Criterion, ...]]:
    name = study.data.get("pack")
    if isinstance(name, list) and len(name) == 1:
        name = name[0]
    if not isinstance(name, str):
        return Pack(), None, ()  # If there is anything, validating the study will explain.
    shipped = shipped_packs()
    path = shipped.get(name, study.path.parent / name / "pack.yaml")
    if not path.is_file():
        raise InputError(
            f"{study.at('pack')}: {name!r} is neither a built-in pack nor a folder with a "
            f"pack.yaml. {suggest(name, shipped)}"
        )
    document = Document(path)
    written = validate(document, PackFile)
    check_criteria(document, written.criteria)
    pack = Pack(**{field: getattr(written, field) for field in Pack.model_fields})
    return pack, _named_file(document, "items", written.items), written.criteria


def _fill_in_criteria(study: Document, of_pack: Sequence[Criterion]) -> None:
    """Let a criterion that has the name of one of the pack's leave out what it does not change."""
    known = {criterion.name: criterion for criterion in of_pack}
    written: Any = study.data.get("criteria")
    for entry in written if isinstance(written, list) else []:
        if isinstance(entry, dict) and (original := known.get(str(entry.get("name")))):
            inherited = original.model_dump(exclude_defaults=True)
            rescaled = "scale" in entry and entry["scale"] != [str(end) for end in original.scale]
            if rescaled or "description" in entry:
                inherited.pop("anchors", None)  # They were written for the pack's own wording.
            if rescaled:
                inherited.pop("seconds", None)
            entry.update(inherited | entry)


def _with_defaults(system: Model, pack: Pack) -> Model:
    if isinstance(system, PythonModel):
        return system  # A function is passed only what the study gives it by name.
    settled = system.model_fields_set | system.unsendable
    return system.model_copy(update=pack.generation.model_dump(exclude_none=True, exclude=settled))


def _named_file(document: Document, key: str, name: str) -> Path:
    path = document.path.parent / name
    if not path.is_file():
        raise InputError(
            f"{document.at(key)}: there is no file {path}. "
            f"Check its name; paths start from the folder of {document.path.name}."
        )
    return path


def read_items(path: Path, pack: str, encoding: str | None) -> list[Item]:
    columns = ("item", "text")
    table = read_table(path, columns, encoding)
    table.names("item")
    return table.parse(
        lambda row: Item(
            pack=pack, name=row.need("item"), text=row.need("text"), attributes=row.others(columns)
        )
    )
