"""Datasets written straight into the documented schema, so that their numbers are known."""

import contextlib
import math
import sqlite3
from pathlib import Path

SCHEMA = Path(__file__).resolve().parent.parent / "src/fulmar/store/schema.sql"


def sql(dataset, statement, *values):
    """Runs and commits one statement, and returns its rows."""
    with contextlib.closing(sqlite3.connect(dataset)) as database, database:
        return database.execute(statement, values).fetchall()


class Builder:
    def __init__(self, path):
        self.path = path
        self.database = sqlite3.connect(path)
        self.database.executescript(SCHEMA.read_text())
        self.database.execute(f"PRAGMA application_id = {int.from_bytes(b'FLMR')}")
        self.database.execute("PRAGMA user_version = 1")
        self.model = self.add("models", name="net", sha256="ab" * 32)
        self.taxa = {}
        self.serial = 0

    def add(self, table, **fields):
        marks = ",".join("?" * len(fields))
        sql = f"INSERT INTO {table} ({','.join(fields)}) VALUES ({marks})"
        return self.database.execute(sql, list(fields.values())).lastrowid

    def taxon(self, name, **fields):
        if name not in self.taxa:
            self.taxa[name] = self.add("taxa", name=name, **fields)
            self.add("model_taxa", model_id=self.model, taxon_id=self.taxa[name])
        return self.taxa[name]

    def sample(self, name, **fields):
        return {"sample_id": self.add("samples", name=name, **{"subsample_fraction": 1, **fields})}

    def frame(self, sample, **fields):
        self.serial += 1
        fields = {"name": f"f{self.serial}", "position": self.serial, "status": "ok", **fields}
        return {**sample, "frame_id": self.add("frames", **sample, **fields)}

    def object(self, place, label="copepod", score=0.9, esd_px=10, validated=None, **fields):
        self.serial += 1
        size = {"area_px": math.pi / 4 * esd_px**2, "esd_px": esd_px, "model_id": self.model}
        key = self.add("objects", name=f"o{self.serial}", **place, **size, **fields)
        taxon = self.taxon(label)
        self.add("predictions", object_id=key, model_id=self.model, taxon_id=taxon, score=score)
        if validated:
            taxon = self.taxon(validated)
            self.add("labels", object_id=key, taxon_id=taxon, status="validated", picked="eye")
        return key

    def crop(self, key, image):
        levels = {f"background_{colour}": 0 for colour in ("red", "green", "blue")}
        self.add("crops", object_id=key, x_px=0, y_px=0, dark_field=0, image=image, **levels)

    def close(self):
        self.database.commit()
        self.database.close()
        return self.path
