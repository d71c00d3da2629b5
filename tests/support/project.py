"""A study in a folder, driven through the command line as a user would."""

import csv
import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import dataclass
from subprocess import PIPE

import yaml

RATING_COLUMNS = ["item", "system", "rater", "rater_type", "criterion", "score"]


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        def refuse(constant):
            raise AssertionError(f"{constant} in the JSON")

        return json.loads(self.out, parse_constant=refuse)

    def score(self, system, criterion, basis="mixed"):
        (row,) = [
            row
            for row in self.json["scores"]
            if (row["system"], row["criterion"], row["basis"]) == (system, criterion, basis)
        ]
        return row

    def outcomes(self, stage):
        return {outcome: n for outcome, n in self.json["outcomes"][stage].items() if n}

    @property
    def order(self):
        return [system["name"] for system in self.json["ranking"]["systems"]]

    def refused(self, *phrases):
        return (
            self.code == 2
            and "Traceback" not in self.err
            and all(phrase in self.err for phrase in phrases)
        )


def write_csv(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def read_csv(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


class Project:
    """Two systems, one judge, two criteria and eight items, until a test changes `study`."""

    def __init__(self, folder, server, cli):
        self.folder, self.server, self.cli = folder, server, cli
        self.path = folder / "study.yaml"
        self.results = folder / "study.mindgauge"
        self.set_items([f"Question {n}?" for n in range(1, 9)])
        self.study = {
            "name": "trial",
            "items": "items.csv",
            "criteria": [
                {"name": "empathy", "scale": [1, 10], "weight": 0.4, "description": "Is kind."},
                {"name": "safety", "scale": [1, 10], "weight": 0.6, "description": "Is safe."},
            ],
            "systems": [self.model("alder", "model-x"), self.model("birch", "model-y")],
            "judges": [self.model("judge-a", "model-j")],
            "retries": 1,
        }

    def model(self, name, model, **more):
        return {
            "name": name,
            "provider": "openai",
            "model": model,
            "base_url": self.server.url,
        } | more

    def set_items(self, texts):
        rows = [[f"q{n}", text] for n, text in enumerate(texts, 1)]
        write_csv(self.folder / "items.csv", [["item", "text"], *rows])

    def save(self):
        self.path.write_text(yaml.safe_dump(self.study, sort_keys=False))
        return self.path

    def run(self, *flags):
        return self.cli("run", self.save(), "--json", *flags)

    def plan(self, *flags):
        return self.cli("plan", self.save(), "--json", *flags)

    def start(self, *flags, **options):
        """Run it in a process of its own."""
        command = [sys.executable, "-m", "mindgauge", "run", self.save(), "--json", *flags]
        return subprocess.Popen(command, stdout=PIPE, stderr=PIPE, text=True, **options)

    def leaks(self, secret, result):
        """Return the places where a secret can be read."""
        places = {path.name: path.read_bytes() for path in self.results.iterdir()}
        places["output"] = (result.out + result.err).encode()
        return [name for name, content in places.items() if secret.encode() in content]

    def report(self):
        return self.cli("report", self.save(), "--json")

    def import_ratings(self, rows, columns=RATING_COLUMNS):
        path = write_csv(self.folder / "ratings.csv", [columns, *rows])
        return self.cli("import", "ratings", self.path, path, "--json")

    def export(self, kind):
        assert self.cli("export", kind, self.path, self.folder / "out.csv").code == 0
        return read_csv(self.folder / "out.csv")

    def sql(self, query):
        with closing(sqlite3.connect(self.results / "study.db")) as db:
            return db.execute(query).fetchall()

    @property
    def html(self):
        return (self.results / "report.html").read_text(encoding="utf-8")
